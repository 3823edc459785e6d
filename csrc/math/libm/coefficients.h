/* Written by tools/libm/coefficients.py: do not edit.
 * NAME_LO is what NAME leaves over. SHORT_LN2 has few enough bits to multiply an exponent exactly.
 * A polynomial's error is relative to its left side, before the rounding of its steps. */

#define IB_LN2_f32 (0x1.62e43p-1f)
#define IB_LN2_LO_f32 (-0x1.05c61p-29f)
#define IB_SHORT_LN2_f32 (0x1.62e4p-1f)
#define IB_SHORT_LN2_LO_f32 (0x1.7f7d1cp-20f)
#define IB_LOG2_E_f32 (0x1.715476p+0f)
#define IB_LOG2_E_LO_f32 (0x1.4ae0cp-26f)
#define IB_LOG10_E_f32 (0x1.bcb7b2p-2f)
#define IB_LOG10_E_LO_f32 (-0x1.5b235ep-27f)
#define IB_HALF_PI_f32 (0x1.921fb6p+0f)
#define IB_HALF_PI_LO_f32 (-0x1.777a5cp-25f)
#define IB_HALF_PI_LOWEST_f32 (-0x1.ee59dap-50f)
#define IB_TWO_OVER_PI_f32 (0x1.45f306p-1f)
#define IB_TAN_EIGHTH_PI_f32 (0x1.a8279ap-2f)
#define IB_SQRT_HALF_f32 (0x1.6a09e6p-1f)
#define IB_CBRT_TWO_f32 (0x1.428a3p+0f)
#define IB_CBRT_HALF_f32 (0x1.965feap-1f)
#define IB_THIRD_f32 (0x1.555556p-2f)

#define IB_LN2_f64 (0x1.62e42fefa39efp-1)
#define IB_LN2_LO_f64 (0x1.abc9e3b39803fp-56)
#define IB_SHORT_LN2_f64 (0x1.62e42fefa4p-1)
#define IB_SHORT_LN2_LO_f64 (-0x1.8432a1b0e2634p-43)
#define IB_LOG2_E_f64 (0x1.71547652b82fep+0)
#define IB_LOG2_E_LO_f64 (0x1.777d0ffda0d24p-56)
#define IB_LOG10_E_f64 (0x1.bcb7b1526e50ep-2)
#define IB_LOG10_E_LO_f64 (0x1.95355baaafad3p-57)
#define IB_HALF_PI_f64 (0x1.921fb54442d18p+0)
#define IB_HALF_PI_LO_f64 (0x1.1a62633145c07p-54)
#define IB_HALF_PI_LOWEST_f64 (-0x1.f1976b7ed8fbcp-110)
#define IB_TWO_OVER_PI_f64 (0x1.45f306dc9c883p-1)
#define IB_TAN_EIGHTH_PI_f64 (0x1.a827999fcef32p-2)
#define IB_SQRT_HALF_f64 (0x1.6a09e667f3bcdp-1)
#define IB_CBRT_TWO_f64 (0x1.428a2f98d728bp+0)
#define IB_CBRT_HALF_f64 (0x1.965fea53d6e3dp-1)
#define IB_THIRD_f64 (0x1.5555555555555p-2)
#define IB_TWELFTH_f64 (0x1.5555555555555p-4)
#define IB_TWELFTH_LO_f64 (0x1.5555555555555p-58)
#define IB_EIGHTIETH_f64 (0x1.999999999999ap-7)
#define IB_EIGHTIETH_LO_f64 (-0x1.999999999999ap-61)

/* exp(r) = 1 + r + r² P(r), within 2^-28.2 for x in [-0.3467, 0.3467]. */
IB_INLINE float ib_exp_polynomial_f32(float x) {
    float sum = 0x1.6a5414p-10f;
    sum = ib_fma_f32(sum, x, 0x1.123988p-7f);
    sum = ib_fma_f32(sum, x, 0x1.5558aap-5f);
    sum = ib_fma_f32(sum, x, 0x1.555492p-3f);
    sum = ib_fma_f32(sum, x, 0x1.fffffcp-2f);
    return sum;
}

/* exp(r) = 1 + r + r² P(r), within 2^-57.9 for x in [-0.3467, 0.3467]. */
IB_INLINE double ib_exp_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.28ae15fcc3a05p-22;
    even = ib_fma_f64(even, square, 0x1.a019994696b18p-16);
    even = ib_fma_f64(even, square, 0x1.6c16c1847e851p-10);
    even = ib_fma_f64(even, square, 0x1.55555555506a5p-5);
    double odd = 0x1.ad9bd9f59ac9p-26;
    odd = ib_fma_f64(odd, square, 0x1.71df1347c14c5p-19);
    odd = ib_fma_f64(odd, square, 0x1.a01a01327cd2ep-13);
    odd = ib_fma_f64(odd, square, 0x1.111111112638p-7);
    odd = ib_fma_f64(odd, square, 0x1.55555555555p-3);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.000000000000ap-1);
}

/* expm1(r) = r + r²/2 + r³ P(r), within 2^-31.0 for x in [-0.3467, 0.3467]. */
IB_INLINE float ib_expm1_polynomial_f32(float x) {
    float sum = 0x1.9dfe6ap-13f;
    sum = ib_fma_f32(sum, x, 0x1.6d4122p-10f);
    sum = ib_fma_f32(sum, x, 0x1.11130cp-7f);
    sum = ib_fma_f32(sum, x, 0x1.5554f2p-5f);
    sum = ib_fma_f32(sum, x, 0x1.555554p-3f);
    return sum;
}

/* expm1(r) = r + r²/2 + r³ P(r), within 2^-61.5 for x in [-0.3467, 0.3467]. */
IB_INLINE double ib_expm1_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.af5f233c2e62bp-26;
    even = ib_fma_f64(even, square, 0x1.71ddf8146af8ap-19);
    even = ib_fma_f64(even, square, 0x1.a01a01b001ba7p-13);
    even = ib_fma_f64(even, square, 0x1.111111110f658p-7);
    double odd = 0x1.1f28be3fcb4e3p-29;
    odd = ib_fma_f64(odd, square, 0x1.27e5099c5e683p-22);
    odd = ib_fma_f64(odd, square, 0x1.a01a01929e281p-16);
    odd = ib_fma_f64(odd, square, 0x1.6c16c16c19c7ep-10);
    odd = ib_fma_f64(odd, square, 0x1.555555555554fp-5);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.5555555555559p-3);
}

/* exp2(r) = 1 + r P(r), within 2^-34.3 for x in [-0.5, 0.5]. */
IB_INLINE double ib_exp2_short_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.fde5678b042d3p-17;
    even = ib_fma_f64(even, square, 0x1.5d8a868b6884ep-10);
    even = ib_fma_f64(even, square, 0x1.c6b08abfd1c3ap-5);
    double odd = 0x1.445c8b90bb202p-13;
    odd = ib_fma_f64(odd, square, 0x1.3b29f39204a61p-7);
    odd = ib_fma_f64(odd, square, 0x1.ebfbe07796da3p-3);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.62e42ff0e1e96p-1);
}

/* 2 atanh(w/2) = w + w³ P(w²), within 2^-30.2 for x in [0, 0.1178]. */
IB_INLINE float ib_log_polynomial_f32(float x) {
    float sum = 0x1.31e096p-9f;
    sum = ib_fma_f32(sum, x, 0x1.995ed6p-7f);
    sum = ib_fma_f32(sum, x, 0x1.55557ap-4f);
    return sum;
}

/* 2 atanh(w/2) = w + w³ P(w²), within 2^-59.5 for x in [0, 0.1178]. */
IB_INLINE double ib_log_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.2f040eef15d9ep-18;
    even = ib_fma_f64(even, square, 0x1.74663cf854731p-14);
    even = ib_fma_f64(even, square, 0x1.24924941e046ap-9);
    double odd = 0x1.39a1e418bf7bep-16;
    odd = ib_fma_f64(odd, square, 0x1.c71c5214b871ap-12);
    odd = ib_fma_f64(odd, square, 0x1.999999997ff2ep-7);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.5555555555592p-4);
}

/* 2 atanh(w/2) / ln 2 = w P(w²), within 2^-37.8 for x in [0, 0.1178]. */
IB_INLINE double ib_log2_short_polynomial_f64(double x) {
    double sum = 0x1.5cea2292b76c3p-11;
    sum = ib_fma_f64(sum, x, 0x1.a58d711377d47p-9);
    sum = ib_fma_f64(sum, x, 0x1.277780181d9eap-6);
    sum = ib_fma_f64(sum, x, 0x1.ec709d1294291p-4);
    sum = ib_fma_f64(sum, x, 0x1.71547652bee1fp+0);
    return sum;
}

/* 2 atanh(w/2) = w + w³/12 + w^5/80 + w^7 P(w²), within 2^-76.0 for x in [-0.039, 0.1178]. */
IB_INLINE double ib_log_long_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.ada16f5fd27d2p-23;
    even = ib_fma_f64(even, square, 0x1.1111126169e1dp-18);
    even = ib_fma_f64(even, square, 0x1.745d1745fd68cp-14);
    double odd = 0x1.ad9d6ea2f6a45p-25;
    odd = ib_fma_f64(odd, square, 0x1.e1e794c36f45fp-21);
    odd = ib_fma_f64(odd, square, 0x1.3b13b11a2a0c8p-16);
    odd = ib_fma_f64(odd, square, 0x1.c71c71c71cc3ap-12);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.249249249248ep-9);
}

/* sin(r) = r + r³ P(r²), within 2^-32.2 for x in [0, 0.6352]. */
IB_INLINE float ib_sin_polynomial_f32(float x) {
    float sum = 0x1.7714ccp-19f;
    sum = ib_fma_f32(sum, x, -0x1.a045cp-13f);
    sum = ib_fma_f32(sum, x, 0x1.111162p-7f);
    sum = ib_fma_f32(sum, x, -0x1.555556p-3f);
    return sum;
}

/* sin(r) = r + r³ P(r²), within 2^-62.8 for x in [0, 0.6352]. */
IB_INLINE double ib_sin_polynomial_f64(double x) {
    const double square = x * x;
    double even = -0x1.a5fd87419bbfcp-41;
    even = ib_fma_f64(even, square, -0x1.ae643ee472428p-26);
    even = ib_fma_f64(even, square, -0x1.a01a01a00776bp-13);
    double odd = 0x1.6115d0004362ap-33;
    odd = ib_fma_f64(odd, square, 0x1.71de3a4127619p-19);
    odd = ib_fma_f64(odd, square, 0x1.111111111108dp-7);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, -0x1.5555555555555p-3);
}

/* cos(r) = 1 - r²/2 + r^4 P(r²), within 2^-32.6 for x in [0, 0.6353]. */
IB_INLINE float ib_cos_polynomial_f32(float x) {
    float sum = 0x1.999d58p-16f;
    sum = ib_fma_f32(sum, x, -0x1.6c0b0ep-10f);
    sum = ib_fma_f32(sum, x, 0x1.555548p-5f);
    return sum;
}

/* cos(r) = 1 - r²/2 + r^4 P(r²), within 2^-63.6 for x in [0, 0.6353]. */
IB_INLINE double ib_cos_polynomial_f64(double x) {
    double sum = -0x1.8f88a0d7e98ep-37;
    sum = ib_fma_f64(sum, x, 0x1.1ee9a2c0f8ad1p-29);
    sum = ib_fma_f64(sum, x, -0x1.27e4f79ec45a7p-22);
    sum = ib_fma_f64(sum, x, 0x1.a01a019c1e57dp-16);
    sum = ib_fma_f64(sum, x, -0x1.6c16c16c14ba7p-10);
    sum = ib_fma_f64(sum, x, 0x1.5555555555549p-5);
    return sum;
}

/* arcsin(r) = r + r³ P(r²), within 2^-31.7 for x in [0, 0.25]. */
IB_INLINE float ib_arcsin_polynomial_f32(float x) {
    float sum = 0x1.33d2eap-5f;
    sum = ib_fma_f32(sum, x, 0x1.d79532p-7f);
    sum = ib_fma_f32(sum, x, 0x1.04af12p-5f);
    sum = ib_fma_f32(sum, x, 0x1.6caab8p-5f);
    sum = ib_fma_f32(sum, x, 0x1.33389ep-4f);
    sum = ib_fma_f32(sum, x, 0x1.55554cp-3f);
    return sum;
}

/* arcsin(r) = r + r³ P(r²), within 2^-59.9 for x in [0, 0.25]. */
IB_INLINE double ib_arcsin_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.0b42ae222e409p-5;
    even = ib_fma_f64(even, square, 0x1.63933116b0cf1p-6);
    even = ib_fma_f64(even, square, 0x1.613a875e963f5p-7);
    even = ib_fma_f64(even, square, 0x1.ca1f824e81317p-7);
    even = ib_fma_f64(even, square, 0x1.6e8bdeda035e1p-6);
    even = ib_fma_f64(even, square, 0x1.6db6db7211eefp-5);
    double odd = -0x1.57f07072a8d92p-6;
    odd = ib_fma_f64(odd, square, 0x1.e61409b7b6a31p-9);
    odd = ib_fma_f64(odd, square, 0x1.7585e59b91a21p-7);
    odd = ib_fma_f64(odd, square, 0x1.1c49f0d15680bp-6);
    odd = ib_fma_f64(odd, square, 0x1.f1c71a95278f5p-6);
    odd = ib_fma_f64(odd, square, 0x1.333333332e138p-4);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.5555555555577p-3);
}

/* arctan(r) = r + r³ P(r²), within 2^-30.4 for x in [0, 0.1716]. */
IB_INLINE float ib_arctan_polynomial_f32(float x) {
    float sum = -0x1.f2f1b6p-5f;
    sum = ib_fma_f32(sum, x, 0x1.b226f2p-4f);
    sum = ib_fma_f32(sum, x, -0x1.23b9dp-3f);
    sum = ib_fma_f32(sum, x, 0x1.9991e4p-3f);
    sum = ib_fma_f32(sum, x, -0x1.55554ap-2f);
    return sum;
}

/* arctan(r) = r + r³ P(r²), within 2^-59.4 for x in [0, 0.1716]. */
IB_INLINE double ib_arctan_polynomial_f64(double x) {
    const double square = x * x;
    double even = -0x1.25266fb118e3p-6;
    even = ib_fma_f64(even, square, -0x1.9cc584c9011c7p-5);
    even = ib_fma_f64(even, square, -0x1.10eb7ef600809p-4);
    even = ib_fma_f64(even, square, -0x1.745cf8888bf7ap-4);
    even = ib_fma_f64(even, square, -0x1.24924922a40ddp-3);
    double odd = 0x1.37b57405c6edep-5;
    odd = ib_fma_f64(odd, square, 0x1.df0c36bcecc8fp-5);
    odd = ib_fma_f64(odd, square, 0x1.3b1113b97a13p-4);
    odd = ib_fma_f64(odd, square, 0x1.c71c70e2d8ae3p-4);
    odd = ib_fma_f64(odd, square, 0x1.99999999956a9p-3);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, -0x1.555555555553cp-2);
}

/* 1 / cbrt(1 + f) = P(f), within 2^-17.4 for x in [-0.293, 0.4143]. */
IB_INLINE float ib_inverse_cbrt_polynomial_f32(float x) {
    float sum = -0x1.ba71eep-4f;
    sum = ib_fma_f32(sum, x, 0x1.48847cp-3f);
    sum = ib_fma_f32(sum, x, -0x1.681794p-3f);
    sum = ib_fma_f32(sum, x, 0x1.c5d99p-3f);
    sum = ib_fma_f32(sum, x, -0x1.55424ep-2f);
    sum = ib_fma_f32(sum, x, 0x1.00004p+0f);
    return sum;
}

/* 1 / cbrt(1 + f) = P(f), within 2^-33.3 for x in [-0.293, 0.4143]. */
IB_INLINE double ib_inverse_cbrt_polynomial_f64(double x) {
    const double square = x * x;
    double even = 0x1.859601c724b56p-4;
    even = ib_fma_f64(even, square, 0x1.75232bcd8d827p-4);
    even = ib_fma_f64(even, square, 0x1.c6828b193e772p-4);
    even = ib_fma_f64(even, square, 0x1.26fb26bc49cbfp-3);
    even = ib_fma_f64(even, square, 0x1.c71c6fea53764p-3);
    double odd = -0x1.bbcb828029d4cp-5;
    odd = ib_fma_f64(odd, square, -0x1.7dae6ecb9efe4p-4);
    odd = ib_fma_f64(odd, square, -0x1.97d8693ba36ap-4);
    odd = ib_fma_f64(odd, square, -0x1.ff71351aceda8p-4);
    odd = ib_fma_f64(odd, square, -0x1.61f95a7a6753p-3);
    odd = ib_fma_f64(odd, square, -0x1.5555558ab4724p-2);
    return ib_fma_f64(ib_fma_f64(even, x, odd), x, 0x1.000000001d426p+0);
}

/* 2/π in base 2^64, from the units on. */
/* clang-format off */
#define IB_TWO_OVER_PI_WORDS \
    0x0000000000000000ull, 0xa2f9836e4e441529ull, 0xfc2757d1f534ddc0ull, 0xdb6295993c439041ull, \
    0xfe5163abdebbc561ull, 0xb7246e3a424dd2e0ull, 0x06492eea09d1921cull, 0xfe1deb1cb129a73eull, \
    0xe88235f52ebb4484ull, 0xe99c7026b45f7e41ull, 0x3991d639835339f4ull, 0x9c845f8bbdf9283bull, \
    0x1ff897ffde05980full, 0xef2f118b5a0a6d1full, 0x6d367ecf27cb09b7ull, 0x4f463f669e5fea2dull, \
    0x7527bac7ebe5f17bull, 0x3d0739f78a5292eaull, 0x6bfb5fb11f8d5d08ull, 0x56033046fc7b6babull
/* clang-format on */

/* 2 ln(2)/π in base 2^64, from the units on. */
/* clang-format off */
#define IB_TWO_LN2_OVER_PI_WORDS \
    0x0000000000000000ull, 0x70f7263dfa5a6eecull, 0xb608582e55fef3ddull, 0x8e13becd1d495c36ull, \
    0x1d72013aea9f8fcaull, 0x76e866fc9b48be48ull, 0x15f5cb6fd8bee211ull, 0x0394db3020d6eb52ull, \
    0x30ffa9ae90cbc735ull, 0x51358ced67c0db3cull, 0x490d15bdd91a29f5ull, 0x682402af5e8f9c23ull, \
    0xbff15cbc71f05fedull, 0xfe0bb0622a8c8f67ull, 0x7309c45a7502282aull, 0xead0c2435c5527bbull, \
    0x759f345e2d0628e8ull, 0xb1a563a253e62918ull, 0xea5ffdabeac0d479ull, 0xcfedb1b6fc78b439ull
/* clang-format on */
