"""docs/reference/random-stream.md written out in Python, with exact integers and mpmath."""

import functools
import hashlib
import itertools

from mpmath import mp, mpf

FORKED = 3 << 32
# The words that each value of these distributions takes.
WORDS = {
    **dict.fromkeys(["laplace", "logistic", "standard_cauchy", "gumbel", "rayleigh", "weibull"], 2),
    **dict.fromkeys(["pareto", "power", "triangular", "multivariate_normal"], 2),
    **dict.fromkeys(["vonmises", "geometric", "zipf", "hypergeometric"], 4),
    **dict.fromkeys(["standard_t", "f", "noncentral_f", "noncentral_chisquare", "wald", "logseries"], 8),
    **dict.fromkeys(["negative_binomial", "dirichlet", "multinomial", "multivariate_hypergeometric"], 8),
}


def word(key, subsequence, position):
    """Philox4x32-10, as Salmon et al. (2011) define it."""
    block = position // 4
    a, b, c, d = block % 2**32, block >> 32, subsequence % 2**32, subsequence >> 32
    for step in range(10):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        key0, key1 = (key + step * 0x9E3779B9) % 2**32, ((key >> 32) + step * 0xBB67AE85) % 2**32
        a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
    return (a, b, c, d)[position % 4]


def bits(key, subsequence, position, words):
    return sum(word(key, subsequence, position + k) << 32 * k for k in range(words))


def below(key, position, count, words=None):
    words = words or (1 if count <= 2**32 else 2)
    for subsequence in itertools.count():
        value, rest = divmod(bits(key, subsequence, position, words) * count, 2 ** (32 * words))
        if rest >= 2 ** (32 * words) % count:
            return value


def exponential_of(number, words=2):
    return -mp.log((number + mpf(0.5)) / 2 ** (32 * words))


def unit_of(number):
    return ((number >> 12) + mpf(0.5)) / 2**52


def pair_of(first, second, words=2):
    unit = unit_of(second) if words == 2 else (((second >> 2) + mpf(0.5)) / 2**30 + 0.5) % 1
    radius, angle = (
        mp.sqrt(2 * exponential_of(first, words)) * (-1 if second & 2 else 1),
        (unit - 0.5) * mp.pi / 2,
    )
    return [radius * mp.cos(angle), radius * mp.sin(angle)][:: -1 if second & 1 else 1]


def exponential(key, position, words):
    return exponential_of(bits(key, 0, position, words), words)


def normal(key, position, words):
    start = position - position % (2 * words)
    numbers = (bits(key, words << 32, start + k * words, words) for k in range(2))
    return pair_of(*numbers, words)[position // words % 2]


def attempts(key, position, count):
    for subsequence in itertools.count(FORKED):
        yield [bits(key, subsequence, position - position % 4 + 2 * k, 2) for k in range(count)]


def proposed_gamma(shape, z, test, boost):
    """One proposal of Marsaglia and Tsang's method, or None if it is rejected."""
    d = mpf(shape) + (shape < 1) - mpf(1) / 3
    v = (1 + z / mp.sqrt(9 * d)) ** 3
    if v > 0 and exponential_of(test) > d * (v - 1 - mp.log(v)) - z * z / 2:
        return d * v * (mp.exp(-exponential_of(boost) / shape) if shape < 1 else 1)
    return None


def gamma(key, position, shape):
    for n in attempts(key, position, 4):
        if x := proposed_gamma(shape, pair_of(n[0], n[1])[0], n[2], n[3]):
            return x


def beta(key, position, a, b):
    for n in attempts(key, position, 6):
        x, y = map(proposed_gamma, (a, b), pair_of(n[0], n[1]), n[2:4], n[4:6])
        if x and y:
            return x / (x + y)


def poisson_hat(mean):
    b = 0.931 + 2.53 * float(mean) ** 0.5
    return -0.059 + 0.02483 * b, b, mean + 0.43


def binomial_hat(n, p):
    b = 1.15 + 2.53 * float(n * p * (1 - p)) ** 0.5
    return -0.0873 + 0.0248 * b + 0.01 * float(p), b, n * p + 0.5


def height(b):
    return 1.13 + 1.9 / b


def counted(key, position, mean, chance, hat):
    for first, second in attempts(key, position, 2):
        if mean < 10:
            totals = itertools.accumulate(map(chance, itertools.count()))
            return next(k for k, total in enumerate(totals) if total >= unit_of(first))
        (a, b, centre), u = hat, unit_of(first) - 0.5
        edge = 0.5 - abs(u)
        k = int(mp.floor((2 * a / edge + b) * u + centre))
        if k >= 0 and unit_of(second) * height(b) < chance(k) * (a / edge**2 + b):
            return k


def poisson(key, position, mean):
    mean = mpf(mean)
    return counted(
        key, position, mean, lambda k: mp.exp(-mean) * mean**k / mp.factorial(k), poisson_hat(mean)
    )


def binomial(key, position, n, p):
    if p > 0.5:
        return n - binomial(key, position, n, 1 - p)
    p = mpf(p)
    return counted(
        key, position, n * p, lambda k: mp.binomial(n, k) * p**k * (1 - p) ** (n - k), binomial_hat(n, p)
    )


def hypergeometric_hat(good, bad, taken):
    total = good + bad
    mean = good * taken / total
    b = 1.15 + 2.53 * float(mean * bad / total * (total - taken) / (total - 1)) ** 0.5
    return 0.02483 * b - 0.059, b, mean + 0.5


def hypergeometric(key, position, good, bad, taken):
    total = good + bad
    if good > bad:
        return taken - hypergeometric(key, position, bad, good, taken)
    if 2 * taken > total:
        return good - hypergeometric(key, position, good, bad, total - taken)
    if not good * taken:
        return 0

    def chance(k):
        return (
            mp.binomial(good, k) * mp.binomial(bad, taken - k) / mp.binomial(total, taken)
            if k <= taken
            else 0
        )

    return counted(
        key, position, mpf(good) * taken / total, chance, hypergeometric_hat(good, bad, mpf(taken))
    )


def geometric(key, position, p):
    (v, w), rate = next(attempts(key, position, 2)), -mp.log1p(-p)
    if p >= 2**-20:
        return int(exponential_of(v) / rate) + 1
    remainder = int(-mp.log1p(unit_of(w) * mp.expm1(-rate * 2**32)) / rate)
    return (int(exponential_of(v) / rate / 2**32) << 32) + remainder + 1


def zipf(key, position, a):
    for v, w in attempts(key, position, 2):
        k = int(mp.exp(exponential_of(v) / (a - 1)))
        t, b = (1 + mpf(1) / k) ** (a - 1), mpf(2) ** (a - 1)
        if unit_of(w) * k * (t - 1) / (b - 1) <= t / b:
            return k ^ (w % 2 ** max(k.bit_length() - 32, 0))


def vonmises(key, position, mu, kappa):
    tau = 1 + mp.sqrt(1 + 4 * mpf(kappa) ** 2)
    for v, w in attempts(key, position, 2):
        x, y = pair_of(0, v)
        angle = 2 * mp.atan(y / x * mp.sqrt((tau - 2 * kappa) / (tau + 2 * kappa)))
        c = tau / 2 - kappa * mp.cos(angle)
        if unit_of(w) < c * mp.exp(1 - c):
            return (angle + mu + mp.pi) % (2 * mp.pi) - mp.pi


def unit(key, position):
    return mpf(bits(key, 0, position, 2) >> 11) / 2**53


def _symmetric(magnitude):
    def draw(key, position, loc=0, scale=1):
        w = bits(key, 0, position, 2)
        return loc + scale * (-1) ** (w & 1) * magnitude(mpf(float(w | 1)) / 2**64)

    return draw


def _of_exponential(formula):
    return lambda key, position, *parameters: formula(exponential(key, position, 2), *parameters)


laplace = _symmetric(lambda v: -mp.log(v))
logistic = _symmetric(lambda v: mp.log((2 - v) / v))
standard_cauchy = _symmetric(lambda v: mp.cot(v * mp.pi / 2))
gumbel = _of_exponential(lambda e, loc, scale: loc - scale * mp.log(e))
rayleigh = _of_exponential(lambda e, scale: scale * mp.sqrt(2 * e))
weibull = _of_exponential(lambda e, a: e ** (1 / mpf(a)))
pareto = _of_exponential(lambda e, a: mp.expm1(e / a))
power = _of_exponential(lambda e, a: mp.exp(-e / a))


def triangular(key, position, left, mode, right):
    u, span = unit(key, position), mpf(right) - left
    if u * span < mode - left:
        return left + mp.sqrt(u * span * (mode - left))
    return right - mp.sqrt((1 - u) * span * (right - mode))


def part(key, position, name, label, words, length=1, count=1, index=0):
    """The key and position of value `index` of the `count` that a part draws for one element."""
    digest = hashlib.sha256(f"{key} {name} {length} {label}".encode()).digest()
    return int.from_bytes(digest[:8], "little"), (position // (8 * length) * count + index) * words


def _gamma_in_parts(at, prefix, shape):
    if shape >= 1:
        return gamma(*at(prefix + "gamma", 8), shape)
    loss = exponential(*at(prefix + "exponential", 2), 2) / shape
    return gamma(*at(prefix + "gamma", 8), shape + 1) * mp.exp(-loss)


def standard_t(key, position, df):
    at = functools.partial(part, key, position, "standard_t")
    return normal(*at("normal", 2), 2) / mp.sqrt(2 * _gamma_in_parts(at, "denominator ", df / 2) / df)


def f(key, position, dfnum, dfden, nonc=None):
    at = functools.partial(part, key, position, "f" if nonc is None else "noncentral_f")
    shape = dfnum / 2 + (0 if nonc is None else poisson(*at("poisson", 4), nonc / 2))
    return (
        _gamma_in_parts(at, "numerator ", shape)
        / dfnum
        / _gamma_in_parts(at, "denominator ", dfden / 2)
        * dfden
    )


noncentral_f = f


def noncentral_chisquare(key, position, df, nonc):
    at = functools.partial(part, key, position, "noncentral_chisquare")
    return 2 * gamma(*at("gamma", 8), df / 2 + poisson(*at("poisson", 4), nonc / 2))


def wald(key, position, mean, scale):
    at = functools.partial(part, key, position, "wald")
    y = mean * normal(*at("normal", 2), 2) ** 2 / (2 * scale)
    x = mean * (1 + y - mp.sqrt(y * y + 2 * y))
    return x if unit(*at("uniform", 2)) < mean / (mean + x) else mpf(mean) ** 2 / x


def negative_binomial(key, position, n, p):
    at = functools.partial(part, key, position, "negative_binomial")
    return poisson(*at("poisson", 4), gamma(*at("gamma", 8), n) * (1 - p) / p)


def logseries(key, position, p):
    at = functools.partial(part, key, position, "logseries")
    return geometric(*at("geometric", 4), (1 - mpf(p)) ** unit(*at("uniform", 2)))


def dirichlet(key, position, alpha):
    at = functools.partial(part, key, position, "dirichlet", length=len(alpha), count=len(alpha))
    gammas = [a and _gamma_in_parts(functools.partial(at, index=k), "", a) for k, a in enumerate(alpha)]
    return [x / sum(gammas) for x in gammas]


def _shared_out(key, position, name, n, weights, first_share):
    def split(n, own, depth, index):
        if len(own) == 1:
            return [n]
        first, second = own[: len(own) // 2], own[len(own) // 2 :]
        at = part(key, position, name, f"level {depth}", 4, len(weights), 2**depth, index)
        k = n and first_share(at, n, sum(first), sum(second))
        return split(k, first, depth + 1, 2 * index) + split(n - k, second, depth + 1, 2 * index + 1)

    padding = [0] * (2 ** (len(weights) - 1).bit_length() - len(weights))
    return split(n, [*weights, *padding], 0, 0)[: len(weights)]


def multinomial(key, position, n, pvals):
    def first_share(at, n, a, b):
        return binomial(*at, n, a / (a + b))

    return _shared_out(key, position, "multinomial", n, list(map(mpf, pvals)), first_share)


def multivariate_hypergeometric(key, position, colors, nsample):
    def first_share(at, n, a, b):
        return hypergeometric(*at, a, b, n)

    return _shared_out(key, position, "multivariate_hypergeometric", nsample, colors, first_share)


def multivariate_normal(key, position, mean, cov):
    """For a matrix of full rank."""
    rest, x = mp.matrix(cov), mp.matrix(mean)
    least_scale = min(1, max(cov[i][i] for i in range(len(mean))))
    for k in range(len(mean)):
        pivot = max(range(len(mean)), key=lambda i: rest[i, i] / (cov[i][i] + least_scale))
        column = rest[:, pivot] / mp.sqrt(rest[pivot, pivot])
        x, rest = x + column * normal(key, position + 2 * k, 2), rest - column * column.T
    return list(x)
