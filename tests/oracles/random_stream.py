"""docs/reference/random-stream.md written out in Python, with exact integers and mpmath."""

import itertools

from mpmath import mp, mpf

FORKED = 3 << 32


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
