"""The packages of the `astro` extra, imported at first use so that `import isobit` needs none of them."""

import importlib
import warnings
from typing import Any, TypeAlias

from .._core import callers_level

Header: TypeAlias = Any  # astropy.io.fits.Header


def need(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(
            f"isobit.fits needs {package}, which comes with the `astro` extra: pip install 'isobit[astro]'",
            name=package,
        ) from error


def astropy_fits() -> Any:
    return need("astropy.io.fits")


def warn_of_header(message: str) -> None:
    warnings.warn(message, astropy_fits().verify.VerifyWarning, stacklevel=callers_level())
