/* Written by tools/special/coefficients.py: do not edit. */

/* clang-format off */
#define IB_SQRT_TWO (0x1.6a09e667f3bcdp+0)
#define IB_SQRT_PI (0x1.c5bf891b4ef6bp+0)
#define IB_SQRT_TWO_PI (0x1.40d931ff62706p+1)
#define IB_EXT_PI ib_pair_of_f64(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53)
#define IB_EXT_LN2 ib_pair_of_f64(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define IB_EXT_LOG_SQRT_TWO_PI ib_pair_of_f64(0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55)
#define IB_EXT_DIGAMMA_ROOT ib_pair_of_f64(0x1.762d86356be3fp+0, 0x1.b86a722197829p-54)

/* 1 / (2k + 1) for k from 0, as pairs. */
#define IB_ODD_RECIPROCALS \
    {0x1p+0, 0x0p+0}, \
    {0x1.5555555555555p-2, 0x1.5555555555555p-56}, \
    {0x1.999999999999ap-3, -0x1.999999999999ap-57}, \
    {0x1.2492492492492p-3, 0x1.2492492492492p-57}, \
    {0x1.c71c71c71c71cp-4, 0x1.c71c71c71c71cp-58}, \
    {0x1.745d1745d1746p-4, -0x1.745d1745d1746p-59}, \
    {0x1.3b13b13b13b14p-4, -0x1.3b13b13b13b14p-58}, \
    {0x1.1111111111111p-4, 0x1.1111111111111p-60}, \
    {0x1.e1e1e1e1e1e1ep-5, 0x1.e1e1e1e1e1e1ep-61}, \
    {0x1.af286bca1af28p-5, 0x1.af286bca1af28p-59}, \
    {0x1.8618618618618p-5, 0x1.8618618618618p-59}, \
    {0x1.642c8590b2164p-5, 0x1.642c8590b2164p-60}, \
    {0x1.47ae147ae147bp-5, -0x1.eb851eb851eb8p-61}, \
    {0x1.2f684bda12f68p-5, 0x1.2f684bda12f68p-59}, \
    {0x1.1a7b9611a7b96p-5, 0x1.1a7b9611a7b96p-61}, \
    {0x1.0842108421084p-5, 0x1.0842108421084p-60}, \
    {0x1.f07c1f07c1f08p-6, -0x1.f07c1f07c1f08p-61}, \
    {0x1.d41d41d41d41dp-6, 0x1.075075075075p-60}, \
    {0x1.bacf914c1badp-6, -0x1.bacf914c1badp-60}, \
    {0x1.a41a41a41a41ap-6, 0x1.069069069069p-60}, \
    {0x1.8f9c18f9c18fap-6, -0x1.f3831f3831f38p-61}

/* B(2k) / (2k (2k - 1)) for k from 1, as pairs. */
#define IB_STIRLING_SERIES \
    {0x1.5555555555555p-4, 0x1.5555555555555p-58}, \
    {-0x1.6c16c16c16c17p-9, 0x1.f49f49f49f49fp-64}, \
    {0x1.a01a01a01a01ap-11, 0x1.a01a01a01a01ap-71}, \
    {-0x1.3813813813814p-11, 0x1.fb1fb1fb1fb2p-65}, \
    {0x1.b951e2b18ff23p-11, 0x1.5c3a9ce01b952p-65}, \
    {-0x1.f6ab0d9993c7dp-10, 0x1.f82553c999b0ep-64}, \
    {0x1.a41a41a41a41ap-8, 0x1.069069069069p-62}, \
    {-0x1.e4286cb0f5398p-6, 0x1.1efcdab896745p-61}, \
    {0x1.6fe96381e068p-3, -0x1.79e2405a71f88p-61}, \
    {-0x1.6476701181f3ap+0, 0x1.24246319da678p-56}, \
    {0x1.ace44322ce006p+3, -0x1.62c2b1bbcdd32p-51}, \
    {-0x1.39b2525cccc1bp+7, 0x1.52604768a30fcp-47}, \
    {0x1.12234e81b4e82p+11, -0x1.2c5f92c5f92c6p-43}, \
    {-0x1.1a198ae1c4ab8p+15, 0x1.4c012227b696ep-41}, \
    {0x1.51a2089a6e11ap+19, 0x1.c219ee4fdc447p-36}, \
    {-0x1.d1089b142d357p+23, -0x1.e2030b4d5de2p-31}

/* exp(-(15k/32)²) for k from 0. */
#define IB_GAUSSIAN_HEIGHTS \
    0x1p+0, \
    0x1.9b00829573ba7p-1, \
    0x1.a933d7dd220fcp-2, \
    0x1.1b7667f7a755p-3, \
    0x1.e7155f0750059p-6, \
    0x1.0daaf4dbd8082p-8, \
    0x1.80d311cd27e54p-12, \
    0x1.61ded3265285bp-16, \
    0x1.a3604afdb0929p-21, \
    0x1.404426c3f181p-26, \
    0x1.3b351b01e9334p-32, \
    0x1.8fd0cab75acbfp-39, \
    0x1.46caa8412b08p-46, \
    0x1.583d2df200ff7p-54, \
    0x1.d3556d8de0983p-63

/* erf(x) = x + x P(x²), for P's argument in [0, 1]. */
IB_INLINE double ib_erf_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.0613987edce0dp-34;
    even = ib_fma_f64(even, square, 0x1.f7b72e5bcd4ffp-27);
    even = ib_fma_f64(even, square, 0x1.b9df2954a9147p-20);
    even = ib_fma_f64(even, square, 0x1.f9a321dd3898cp-14);
    even = ib_fma_f64(even, square, 0x1.565bcd0dbc1adp-8);
    even = ib_fma_f64(even, square, 0x1.ce2f21a042b32p-4);
    double odd = -0x1.38a4b8db8a7c5p-30;
    odd = ib_fma_f64(odd, square, -0x1.5f1f0634fb062p-23);
    odd = ib_fma_f64(odd, square, -0x1.f4d1e3a67dc3ep-17);
    odd = ib_fma_f64(odd, square, -0x1.c02db3db06d6p-11);
    odd = ib_fma_f64(odd, square, -0x1.b82ce31284e9cp-6);
    odd = ib_fma_f64(odd, square, -0x1.812746b0379e6p-2);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.06eba8214db69p-3);
}

/* (1 + 2x) erfcx(x) = 1 + v P(v) with v = x / (x + 4), for P's argument in [0, 1]. */
IB_INLINE double ib_erfcx_polynomial(double v) {
    const double t = v - 0.5, square = t * t;
    double even = -0x1.6117514f5da11p-8;
    even = ib_fma_f64(even, square, 0x1.18f708a705a44p-6);
    even = ib_fma_f64(even, square, -0x1.174aeecf98268p-5);
    even = ib_fma_f64(even, square, 0x1.ee582ab9d1896p-5);
    even = ib_fma_f64(even, square, -0x1.a7127cfbd09b8p-4);
    even = ib_fma_f64(even, square, 0x1.36b22df048de6p-3);
    even = ib_fma_f64(even, square, -0x1.1ed45eec682d2p-4);
    even = ib_fma_f64(even, square, -0x1.77d6584b60866p-1);
    even = ib_fma_f64(even, square, 0x1.63f26053650f4p+1);
    even = ib_fma_f64(even, square, 0x1.e1a9564304d88p+2);
    even = ib_fma_f64(even, square, 0x1.c0398cb6f1bcep+2);
    even = ib_fma_f64(even, square, 0x1.8d4ecb405c5fbp+1);
    double odd = -0x1.e1e454bb6412ap-10;
    odd = ib_fma_f64(odd, square, 0x1.3c355f074cdb7p-8);
    odd = ib_fma_f64(odd, square, -0x1.2c4454dee79e9p-8);
    odd = ib_fma_f64(odd, square, -0x1.42600564c9199p-7);
    odd = ib_fma_f64(odd, square, 0x1.21e2fafdc5091p-4);
    odd = ib_fma_f64(odd, square, -0x1.09ef592915dc5p-2);
    odd = ib_fma_f64(odd, square, 0x1.4dcd8e6be1e93p-1);
    odd = ib_fma_f64(odd, square, -0x1.a2bedd3b0c24dp-2);
    odd = ib_fma_f64(odd, square, -0x1.625ed098c7b19p+2);
    odd = ib_fma_f64(odd, square, -0x1.00428c8fe92bdp+3);
    odd = ib_fma_f64(odd, square, -0x1.47938f4c730ebp+2);
    odd = ib_fma_f64(odd, square, -0x1.7d8f1c4524743p+0);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.dd2c8b74febf6p-2);
}

/* erfinv(y) = y P(-log(1 - y²)), for P's argument in [0, 6.25]. */
IB_INLINE double ib_erfinv_polynomial(double v) {
    const double t = v - 3.125, square = t * t;
    double even = -0x1.9939b296ac7cdp-72;
    even = ib_fma_f64(even, square, 0x1.62957c38821d4p-66);
    even = ib_fma_f64(even, square, 0x1.791b7d377ce2ap-61);
    even = ib_fma_f64(even, square, -0x1.1abd2d8146198p-53);
    even = ib_fma_f64(even, square, 0x1.d639171e57392p-48);
    even = ib_fma_f64(even, square, -0x1.6ba5c006e88fcp-44);
    even = ib_fma_f64(even, square, -0x1.c8a5b1e7f8437p-37);
    even = ib_fma_f64(even, square, 0x1.20f53f75377acp-30);
    even = ib_fma_f64(even, square, -0x1.f36cee4030b87p-26);
    even = ib_fma_f64(even, square, -0x1.6e8a53ca05852p-20);
    even = ib_fma_f64(even, square, 0x1.879c2a20b129fp-13);
    even = ib_fma_f64(even, square, -0x1.8b6c33114ea7p-8);
    double odd = 0x1.e224c214ac59fp-69;
    odd = ib_fma_f64(odd, square, -0x1.99d89457b8ba9p-62);
    odd = ib_fma_f64(odd, square, 0x1.1e090f3d5ea05p-56);
    odd = ib_fma_f64(odd, square, -0x1.6acd58ca45181p-55);
    odd = ib_fma_f64(odd, square, -0x1.687942fc24e3ep-45);
    odd = ib_fma_f64(odd, square, 0x1.7236d69ee8f57p-39);
    odd = ib_fma_f64(odd, square, -0x1.dc3f4cb98eb94p-35);
    odd = ib_fma_f64(odd, square, -0x1.1a9eafdff84c8p-28);
    odd = ib_fma_f64(odd, square, 0x1.c6b4f885bf71fp-22);
    odd = ib_fma_f64(odd, square, -0x1.d1d1f7c9fa504p-17);
    odd = ib_fma_f64(odd, square, -0x1.8457694835a5fp-11);
    odd = ib_fma_f64(odd, square, 0x1.ebd80d9b13dfap-3);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.a755e7c99ae86p+0);
}

/* log Γ(2 + v) = v P(v), for P's argument in [-0.5, 0.5]. */
IB_INLINE double ib_log_gamma_polynomial(double v) {
    const double t = v, square = t * t;
    double even = -0x1.20199b12eaae9p-23;
    even = ib_fma_f64(even, square, -0x1.ce0e6a1fe006p-22);
    even = ib_fma_f64(even, square, -0x1.12777153bc37ap-19);
    even = ib_fma_f64(even, square, -0x1.3cb3b5c95906ep-17);
    even = ib_fma_f64(even, square, -0x1.78de9b06ae47ap-15);
    even = ib_fma_f64(even, square, -0x1.d3fd4b65e5384p-13);
    even = ib_fma_f64(even, square, -0x1.38ac5c2d4acap-10);
    even = ib_fma_f64(even, square, -0x1.e404fc218db6cp-8);
    even = ib_fma_f64(even, square, -0x1.13e001a55760ap-4);
    double odd = 0x1.2b5bff4d053adp-22;
    odd = ib_fma_f64(odd, square, 0x1.edea6fb5168a4p-21);
    odd = ib_fma_f64(odd, square, 0x1.26411ef9939a3p-18);
    odd = ib_fma_f64(odd, square, 0x1.5806d073ccafbp-16);
    odd = ib_fma_f64(odd, square, 0x1.a127dd5e6d56p-14);
    odd = ib_fma_f64(odd, square, 0x1.0b36af3396a97p-11);
    odd = ib_fma_f64(odd, square, 0x1.7add6eae5cf8dp-9);
    odd = ib_fma_f64(odd, square, 0x1.51322ac7d7fc5p-6);
    odd = ib_fma_f64(odd, square, 0x1.4a34cc4a60fa7p-2);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.b0ee6072093cep-2);
}

/* log Γ(x) = (x - 1/2) log x - x + log(2π)/2 + P(1/x²) / x, for P's argument in [0, 0.015625]. */
IB_INLINE double ib_stirling_error_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.4c1bf975f0773p-8;
    even = ib_fma_f64(even, square, 0x1.b92c63c3424dcp-11);
    even = ib_fma_f64(even, square, 0x1.a01a017e2d3d3p-11);
    double odd = -0x1.ef92c057f9c65p-10;
    odd = ib_fma_f64(odd, square, -0x1.38134db2f9c9ep-11);
    odd = ib_fma_f64(odd, square, -0x1.6c16c16c14a76p-9);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.5555555555555p-4);
}

/* ψ(v) = (v - root) P(v), for P's argument in [1, 2]. */
IB_INLINE double ib_digamma_polynomial(double v) {
    const double t = v - 1.5, square = t * t;
    double even = 0x1.00b98a8f0aa04p-13;
    even = ib_fma_f64(even, square, 0x1.80260c257a44fp-14);
    even = ib_fma_f64(even, square, 0x1.56c5b73aaffa6p-12);
    even = ib_fma_f64(even, square, 0x1.69ba8fdd1d52cp-11);
    even = ib_fma_f64(even, square, 0x1.99e1aca26565dp-10);
    even = ib_fma_f64(even, square, 0x1.cd1f26d55994ep-9);
    even = ib_fma_f64(even, square, 0x1.03c0b2b60f6f7p-7);
    even = ib_fma_f64(even, square, 0x1.25647156391a7p-6);
    even = ib_fma_f64(even, square, 0x1.4de9aa1802de8p-5);
    even = ib_fma_f64(even, square, 0x1.8512e59037ebbp-4);
    even = ib_fma_f64(even, square, 0x1.eca189b8e6f7bp-3);
    double odd = -0x1.761380b8f00cep-13;
    odd = ib_fma_f64(odd, square, -0x1.2f41994664278p-13);
    odd = ib_fma_f64(odd, square, -0x1.fdacdb7508852p-12);
    odd = ib_fma_f64(odd, square, -0x1.0fb126d4c2892p-10);
    odd = ib_fma_f64(odd, square, -0x1.336df991b5f25p-9);
    odd = ib_fma_f64(odd, square, -0x1.5a06a23d62223p-8);
    odd = ib_fma_f64(odd, square, -0x1.8635641765f08p-7);
    odd = ib_fma_f64(odd, square, -0x1.b9f8b11b2f98ep-6);
    odd = ib_fma_f64(odd, square, -0x1.fb44202a259cep-5);
    odd = ib_fma_f64(odd, square, -0x1.2feeeb98a78cbp-3);
    odd = ib_fma_f64(odd, square, -0x1.b1cb63005ee98p-2);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.e6f0cbb873616p-1);
}

/* ψ(x) = log x - 1/(2x) - P(1/x²) / x², for P's argument in [0, 0.015625]. */
IB_INLINE double ib_digamma_far_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.04b45e52f051ap-4;
    even = ib_fma_f64(even, square, 0x1.f0383f97e558ep-8);
    even = ib_fma_f64(even, square, 0x1.041040c6e5f22p-8);
    double odd = -0x1.5322fc5c84b1cp-6;
    odd = ib_fma_f64(odd, square, -0x1.1110b40835a9p-8);
    odd = ib_fma_f64(odd, square, -0x1.11111111097efp-7);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.5555555555555p-4);
}

/* J0(x) = (1 + x² P(x²)), for P's argument in [0, 4]. */
IB_INLINE double ib_j0_polynomial(double v) {
    const double t = v, square = t * t;
    double even = -0x1.fedaaceddf4a3p-56;
    even = ib_fma_f64(even, square, -0x1.5228e2fa14dedp-39);
    even = ib_fma_f64(even, square, -0x1.23456780b41bep-24);
    even = ib_fma_f64(even, square, -0x1.c71c71c71c466p-12);
    double odd = 0x1.51d2ab56b0f9dp-47;
    odd = ib_fma_f64(odd, square, 0x1.02e858ca61eeep-31);
    odd = ib_fma_f64(odd, square, 0x1.c71c71c700931p-18);
    odd = ib_fma_f64(odd, square, 0x1.ffffffffffffdp-7);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, -0x1p-2);
}

/* |H0(x)| = P(1/x) / sqrt(x), for P's argument in [0, 0.5]. */
IB_INLINE double ib_j0_modulus_polynomial(double v) {
    const double t = v - 0.25, square = t * t;
    double even = 0x1.e32052f472198p+21;
    even = ib_fma_f64(even, square, -0x1.26eaf516123f4p+20);
    even = ib_fma_f64(even, square, 0x1.ffe9da35c0b82p+16);
    even = ib_fma_f64(even, square, -0x1.273f36fc7393dp+13);
    even = ib_fma_f64(even, square, 0x1.9415b663738e4p+9);
    even = ib_fma_f64(even, square, 0x1.0981b9f932a96p+5);
    even = ib_fma_f64(even, square, -0x1.5e90967eb4a83p-3);
    even = ib_fma_f64(even, square, -0x1.2d9f1e59ac3bp+1);
    even = ib_fma_f64(even, square, -0x1.ecb75912fe6ffp-2);
    even = ib_fma_f64(even, square, 0x1.31312effd163p-4);
    even = ib_fma_f64(even, square, 0x1.08964fa953603p-4);
    even = ib_fma_f64(even, square, -0x1.66e282ca8c5d2p-7);
    even = ib_fma_f64(even, square, -0x1.019a811bee5efp-5);
    double odd = -0x1.64577217611p+20;
    odd = ib_fma_f64(odd, square, 0x1.ec36046f6ad64p+18);
    odd = ib_fma_f64(odd, square, -0x1.e1764b8944791p+15);
    odd = ib_fma_f64(odd, square, 0x1.08417a2d412dap+12);
    odd = ib_fma_f64(odd, square, -0x1.7def951f50d82p+8);
    odd = ib_fma_f64(odd, square, -0x1.d5dd9df25b495p+1);
    odd = ib_fma_f64(odd, square, 0x1.67c734da08175p+1);
    odd = ib_fma_f64(odd, square, 0x1.42c8227944863p+0);
    odd = ib_fma_f64(odd, square, 0x1.3d82485a27511p-4);
    odd = ib_fma_f64(odd, square, -0x1.878567b666335p-4);
    odd = ib_fma_f64(odd, square, -0x1.7a62d347f5c1bp-6);
    odd = ib_fma_f64(odd, square, 0x1.fc8597e7c3053p-6);
    odd = ib_fma_f64(odd, square, -0x1.5c1aef59ca7edp-6);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.970d1caeef718p-1);
}

/* arg H0(x) = x - 1π/4 + -0.125 / x + P(1/x) / x³, for P's argument in [0, 0.5]. */
IB_INLINE double ib_j0_phase_polynomial(double v) {
    const double t = v - 0.25, square = t * t;
    double even = -0x1.a4d39da854732p+47;
    even = ib_fma_f64(even, square, 0x1.551d37bfd3386p+46);
    even = ib_fma_f64(even, square, -0x1.d3ff58025130ap+43);
    even = ib_fma_f64(even, square, 0x1.6e6bd2f97ce85p+40);
    even = ib_fma_f64(even, square, -0x1.6f0dd0f22e407p+36);
    even = ib_fma_f64(even, square, 0x1.a46eebb80ad97p+31);
    even = ib_fma_f64(even, square, -0x1.3136de0ea6598p+25);
    even = ib_fma_f64(even, square, -0x1.58b031f67e126p+18);
    even = ib_fma_f64(even, square, 0x1.f2b6aabffc7e7p+18);
    even = ib_fma_f64(even, square, 0x1.b47adbabf5287p+12);
    even = ib_fma_f64(even, square, -0x1.083fac15ac0aep+12);
    even = ib_fma_f64(even, square, -0x1.1fb49b3f20891p+10);
    even = ib_fma_f64(even, square, -0x1.7dc000d097236p+6);
    even = ib_fma_f64(even, square, 0x1.1d58ee1da6d55p+4);
    even = ib_fma_f64(even, square, 0x1.94c9cf719fa34p+2);
    even = ib_fma_f64(even, square, 0x1.1578729c44d88p-3);
    even = ib_fma_f64(even, square, -0x1.5dff2ced0a04cp-2);
    even = ib_fma_f64(even, square, -0x1.a1882c752b81p-7);
    double odd = 0x1.8ddec2e58b0f3p+46;
    odd = ib_fma_f64(odd, square, -0x1.6df3561ff4d37p+45);
    odd = ib_fma_f64(odd, square, 0x1.28f7290753e6fp+43);
    odd = ib_fma_f64(odd, square, -0x1.20ef30cb8b22cp+40);
    odd = ib_fma_f64(odd, square, 0x1.81ca1e1686d81p+36);
    odd = ib_fma_f64(odd, square, -0x1.6f76979a8eeb2p+32);
    odd = ib_fma_f64(odd, square, 0x1.ff51e39fe22aep+27);
    odd = ib_fma_f64(odd, square, -0x1.323457bb73a24p+23);
    odd = ib_fma_f64(odd, square, 0x1.18ca6760eee72p+17);
    odd = ib_fma_f64(odd, square, -0x1.0fa64b8547c5p+10);
    odd = ib_fma_f64(odd, square, 0x1.4b33578a806ccp+11);
    odd = ib_fma_f64(odd, square, 0x1.8ff4924b6837dp+8);
    odd = ib_fma_f64(odd, square, -0x1.2616e85e67745p-1);
    odd = ib_fma_f64(odd, square, -0x1.a50628ec4a04dp+3);
    odd = ib_fma_f64(odd, square, -0x1.038f6f99757cfp+1);
    odd = ib_fma_f64(odd, square, 0x1.8c15144a80e53p-2);
    odd = ib_fma_f64(odd, square, 0x1.467e9dd283fdp-3);
    odd = ib_fma_f64(odd, square, -0x1.cd2592408b03ap-5);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.c88824a7d3a0bp-5);
}

/* I0(x) = (1 + x² P(x²)), for P's argument in [0, 64]. */
IB_INLINE double ib_i0_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.20783cc5304f6p-110;
    even = ib_fma_f64(even, square, 0x1.f3d36628f8935p-92);
    even = ib_fma_f64(even, square, 0x1.69ead9320fd8fp-73);
    even = ib_fma_f64(even, square, 0x1.0b315bb2882f8p-55);
    even = ib_fma_f64(even, square, 0x1.522a442cf8faep-39);
    even = ib_fma_f64(even, square, 0x1.23456789cb17cp-24);
    even = ib_fma_f64(even, square, 0x1.c71c71c71c838p-12);
    double odd = 0x1.0d5cd77a84c99p-101;
    odd = ib_fma_f64(odd, square, 0x1.408491335af55p-82);
    odd = ib_fma_f64(odd, square, 0x1.55fed8c30a4bbp-64);
    odd = ib_fma_f64(odd, square, 0x1.522a406ed64fep-47);
    odd = ib_fma_f64(odd, square, 0x1.02e85c065561ep-31);
    odd = ib_fma_f64(odd, square, 0x1.c71c71c71a692p-18);
    odd = ib_fma_f64(odd, square, 0x1.ffffffffffff8p-7);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1p-2);
}

/* I0(x) = exp(x) P(1/x) / sqrt(x), for P's argument in [0, 0.125]. */
IB_INLINE double ib_i0_far_polynomial(double v) {
    const double t = v - 0.0625, square = t * t;
    double even = -0x1.0adb754cc37cbp+62;
    even = ib_fma_f64(even, square, 0x1.f741903e8bd26p+56);
    even = ib_fma_f64(even, square, -0x1.bd05a336e1bf9p+50);
    even = ib_fma_f64(even, square, 0x1.f3ff26491c36ap+43);
    even = ib_fma_f64(even, square, -0x1.99204d1a95cb3p+36);
    even = ib_fma_f64(even, square, 0x1.fe9e1dd49b477p+28);
    even = ib_fma_f64(even, square, -0x1.7369bf37c2f26p+20);
    even = ib_fma_f64(even, square, -0x1.cfb20ddb5322cp+12);
    even = ib_fma_f64(even, square, 0x1.7232c4c122202p+6);
    even = ib_fma_f64(even, square, 0x1.7d0f1670e44e6p+0);
    even = ib_fma_f64(even, square, 0x1.8e513a708989ep-4);
    even = ib_fma_f64(even, square, 0x1.1daa72b5e2bd7p-5);
    double odd = -0x1.646da6611f5bbp+56;
    odd = ib_fma_f64(odd, square, 0x1.4ffe43b34f636p+51);
    odd = ib_fma_f64(odd, square, -0x1.3a3b59d66beeep+45);
    odd = ib_fma_f64(odd, square, 0x1.a1d63d6d83f28p+38);
    odd = ib_fma_f64(odd, square, -0x1.e1db3b1fc4a33p+31);
    odd = ib_fma_f64(odd, square, 0x1.03813921d37c5p+25);
    odd = ib_fma_f64(odd, square, -0x1.ccba1604bc1dcp+17);
    odd = ib_fma_f64(odd, square, 0x1.0393c5c549082p+9);
    odd = ib_fma_f64(odd, square, 0x1.51ce71adfb8dbp+3);
    odd = ib_fma_f64(odd, square, 0x1.3f49a7d62b2a7p-2);
    odd = ib_fma_f64(odd, square, 0x1.75e5ee7193c9bp-5);
    odd = ib_fma_f64(odd, square, 0x1.b87969bb93b86p-5);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.9bd428ad249a5p-2);
}

/* K0(x) = P(x²) - log(x) I0(x), for P's argument in [0, 1]. */
IB_INLINE double ib_k0_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.4c1f240dddcafp-30;
    even = ib_fma_f64(even, square, 0x1.f474766fbb30ep-17);
    even = ib_fma_f64(even, square, 0x1.9dadb01453f6ep-6);
    double odd = 0x1.d18d9ed13d0b1p-38;
    odd = ib_fma_f64(odd, square, 0x1.5d6b288467837p-23);
    odd = ib_fma_f64(odd, square, 0x1.bb90e85e13c4cp-11);
    odd = ib_fma_f64(odd, square, 0x1.1dadb014541edp-2);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.dadb014541eb2p-4);
}

/* K0(x) = exp(-x) v P(v) with v = 1 / sqrt(x), for P's argument in [0, 1]. */
IB_INLINE double ib_k0_far_polynomial(double v) {
    const double t = v - 0.5, square = t * t;
    double even = -0x1.45f4657ddff93p-6;
    even = ib_fma_f64(even, square, -0x1.1d0c9b584cdedp-5);
    even = ib_fma_f64(even, square, 0x1.593b1d296a5edp-4);
    even = ib_fma_f64(even, square, -0x1.1f10281612e94p-5);
    even = ib_fma_f64(even, square, -0x1.fba12de0f07bdp-7);
    even = ib_fma_f64(even, square, 0x1.ae105208309e8p-10);
    even = ib_fma_f64(even, square, 0x1.ffc93164f0398p-7);
    even = ib_fma_f64(even, square, 0x1.df4325e880745p-11);
    even = ib_fma_f64(even, square, -0x1.f0bc7151ec64ep-7);
    even = ib_fma_f64(even, square, -0x1.ae422f0506298p-13);
    even = ib_fma_f64(even, square, 0x1.8d6c163ea13f4p-6);
    even = ib_fma_f64(even, square, -0x1.2894d42674463p-6);
    even = ib_fma_f64(even, square, -0x1.364facf4eec72p-4);
    double odd = 0x1.1c22fea46315bp-4;
    odd = ib_fma_f64(odd, square, -0x1.36cf13f93b688p-4);
    odd = ib_fma_f64(odd, square, -0x1.333904003c52bp-9);
    odd = ib_fma_f64(odd, square, 0x1.8e615438934e2p-6);
    odd = ib_fma_f64(odd, square, 0x1.3dcbc9073e4fp-7);
    odd = ib_fma_f64(odd, square, -0x1.91c2a5fddcdd2p-7);
    odd = ib_fma_f64(odd, square, -0x1.65fce9e0147d3p-7);
    odd = ib_fma_f64(odd, square, 0x1.3a42365e9b022p-7);
    odd = ib_fma_f64(odd, square, 0x1.89b93787075a3p-7);
    odd = ib_fma_f64(odd, square, -0x1.f07c857d7d0bap-7);
    odd = ib_fma_f64(odd, square, -0x1.fbb95a54c04a8p-7);
    odd = ib_fma_f64(odd, square, 0x1.0fc234a425fb3p-4);
    odd = ib_fma_f64(odd, square, -0x1.fd1328181db67p-4);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.37f5dd35f91a9p+0);
}

/* J1(x) = x/2 (1 + x² P(x²)), for P's argument in [0, 4]. */
IB_INLINE double ib_j1_polynomial(double v) {
    const double t = v, square = t * t;
    double even = -0x1.9a5d19c167bddp-59;
    even = ib_fma_f64(even, square, -0x1.5229428b716f8p-42);
    even = ib_fma_f64(even, square, -0x1.845c8a065a675p-27);
    even = ib_fma_f64(even, square, -0x1.c71c71c71c61fp-14);
    double odd = 0x1.2c577c8661dfcp-50;
    odd = ib_fma_f64(odd, square, 0x1.27e4f919fca6ap-34);
    odd = ib_fma_f64(odd, square, 0x1.6c16c16c0c96ep-20);
    odd = ib_fma_f64(odd, square, 0x1.5555555555555p-8);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, -0x1p-3);
}

/* |H1(x)| = P(1/x) / sqrt(x), for P's argument in [0, 0.5]. */
IB_INLINE double ib_j1_modulus_polynomial(double v) {
    const double t = v - 0.25, square = t * t;
    double even = -0x1.0ade99b36e3edp+22;
    even = ib_fma_f64(even, square, 0x1.3b19ffe8bb364p+20);
    even = ib_fma_f64(even, square, -0x1.03785d47c33edp+17);
    even = ib_fma_f64(even, square, 0x1.2c34c75e08466p+13);
    even = ib_fma_f64(even, square, -0x1.a3956e6f91ef9p+9);
    even = ib_fma_f64(even, square, -0x1.921cd700a3e0ep+5);
    even = ib_fma_f64(even, square, -0x1.d769df1eed00dp+0);
    even = ib_fma_f64(even, square, 0x1.60c1344f446b4p+1);
    even = ib_fma_f64(even, square, 0x1.7aaf4db8b598fp-1);
    even = ib_fma_f64(even, square, -0x1.bfdb0d82855fep-5);
    even = ib_fma_f64(even, square, -0x1.c41635faaccdep-4);
    even = ib_fma_f64(even, square, 0x1.828111d14875p-8);
    even = ib_fma_f64(even, square, 0x1.c947fa72c1de1p-4);
    double odd = 0x1.9bdf740d0c33fp+20;
    odd = ib_fma_f64(odd, square, -0x1.15df63c5cd562p+19);
    odd = ib_fma_f64(odd, square, 0x1.07d3740aee7d7p+16);
    odd = ib_fma_f64(odd, square, -0x1.2368891b583edp+12);
    odd = ib_fma_f64(odd, square, 0x1.b1b122a9e2a3dp+8);
    odd = ib_fma_f64(odd, square, 0x1.38b8dff376eacp+3);
    odd = ib_fma_f64(odd, square, -0x1.53c45725d686bp+1);
    odd = ib_fma_f64(odd, square, -0x1.aa3c3b9f98f9ep+0);
    odd = ib_fma_f64(odd, square, -0x1.8cda7e7cfec21p-3);
    odd = ib_fma_f64(odd, square, 0x1.0269f56699909p-3);
    odd = ib_fma_f64(odd, square, 0x1.de6ad43dc5043p-5);
    odd = ib_fma_f64(odd, square, -0x1.20e36bc99d3b2p-4);
    odd = ib_fma_f64(odd, square, 0x1.14539e00e231cp-4);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.9d0cc6de39ad2p-1);
}

/* arg H1(x) = x - 3π/4 + 0.375 / x + P(1/x) / x³, for P's argument in [0, 0.5]. */
IB_INLINE double ib_j1_phase_polynomial(double v) {
    const double t = v - 0.25, square = t * t;
    double even = 0x1.24954a47b25fap+45;
    even = ib_fma_f64(even, square, -0x1.16eb8b06faf4cp+44);
    even = ib_fma_f64(even, square, 0x1.d25ec4728f036p+41);
    even = ib_fma_f64(even, square, -0x1.ceebc8ec1deap+38);
    even = ib_fma_f64(even, square, 0x1.38ed318f8edfdp+35);
    even = ib_fma_f64(even, square, -0x1.2d4c64064461p+31);
    even = ib_fma_f64(even, square, 0x1.a03c2a2ae68aep+26);
    even = ib_fma_f64(even, square, -0x1.f2adfe23fa6c7p+21);
    even = ib_fma_f64(even, square, 0x1.1355ff7eaac11p+16);
    even = ib_fma_f64(even, square, 0x1.540f77390ad56p+11);
    even = ib_fma_f64(even, square, 0x1.60a2ca44f962p+10);
    even = ib_fma_f64(even, square, 0x1.1b406ca2437p+7);
    even = ib_fma_f64(even, square, -0x1.1b637130f5d24p+4);
    even = ib_fma_f64(even, square, -0x1.102034bc190d5p+3);
    even = ib_fma_f64(even, square, -0x1.01c5533098e2ap-1);
    even = ib_fma_f64(even, square, 0x1.054d6fb71eef9p-1);
    even = ib_fma_f64(even, square, 0x1.cf518bb8a5a1ep-5);
    double odd = -0x1.ab098681f81dfp+46;
    odd = ib_fma_f64(odd, square, 0x1.84674712c4d52p+45);
    odd = ib_fma_f64(odd, square, -0x1.3751349ea7e2dp+43);
    odd = ib_fma_f64(odd, square, 0x1.2b578b4dd07fep+40);
    odd = ib_fma_f64(odd, square, -0x1.8b7e5ae197541p+36);
    odd = ib_fma_f64(odd, square, 0x1.73e604d8b6482p+32);
    odd = ib_fma_f64(odd, square, -0x1.ff8d5b9d3ea11p+27);
    odd = ib_fma_f64(odd, square, 0x1.33b6578b3b305p+23);
    odd = ib_fma_f64(odd, square, -0x1.b818e7e15efe7p+16);
    odd = ib_fma_f64(odd, square, 0x1.4a5e1886f341p+11);
    odd = ib_fma_f64(odd, square, -0x1.748d09bc59474p+11);
    odd = ib_fma_f64(odd, square, -0x1.03bdbd7c4933fp+9);
    odd = ib_fma_f64(odd, square, -0x1.7a3d51842aa1dp+3);
    odd = ib_fma_f64(odd, square, 0x1.f94be77c5c191p+3);
    odd = ib_fma_f64(odd, square, 0x1.9641b906bb90ep+1);
    odd = ib_fma_f64(odd, square, -0x1.b3333a41b6ddcp-2);
    odd = ib_fma_f64(odd, square, -0x1.3332249887c92p-2);
    odd = ib_fma_f64(odd, square, 0x1.c56bbd7d97b07p-4);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, -0x1.2c13a1fafafb9p-3);
}

/* I1(x) = x/2 (1 + x² P(x²)), for P's argument in [0, 64]. */
IB_INLINE double ib_i1_polynomial(double v) {
    const double t = v, square = t * t;
    double even = 0x1.18cbb1218b226p-114;
    even = ib_fma_f64(even, square, 0x1.1c3913e8bba87p-95);
    even = ib_fma_f64(even, square, 0x1.e2813142e930bp-77);
    even = ib_fma_f64(even, square, 0x1.ab82105b9802fp-59);
    even = ib_fma_f64(even, square, 0x1.522a440f78adep-42);
    even = ib_fma_f64(even, square, 0x1.845c8a0cf3768p-27);
    even = ib_fma_f64(even, square, 0x1.c71c71c71c75ep-14);
    double odd = 0x1.263a0e2f913b4p-105;
    odd = ib_fma_f64(odd, square, 0x1.8ad0a1bd72b7cp-86);
    odd = ib_fma_f64(odd, square, 0x1.f1741e72771cfp-68);
    odd = ib_fma_f64(odd, square, 0x1.2c97573b27191p-50);
    odd = ib_fma_f64(odd, square, 0x1.27e4fb767f765p-34);
    odd = ib_fma_f64(odd, square, 0x1.6c16c16c1649bp-20);
    odd = ib_fma_f64(odd, square, 0x1.5555555555554p-8);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1p-3);
}

/* I1(x) = exp(x) P(1/x) / sqrt(x), for P's argument in [0, 0.125]. */
IB_INLINE double ib_i1_far_polynomial(double v) {
    const double t = v - 0.0625, square = t * t;
    double even = 0x1.1556db354961bp+62;
    even = ib_fma_f64(even, square, -0x1.059e6bcc9d92fp+57);
    even = ib_fma_f64(even, square, 0x1.cf24301714e8fp+50);
    even = ib_fma_f64(even, square, -0x1.04c48e6f2f58ep+44);
    even = ib_fma_f64(even, square, 0x1.acff770806e2bp+36);
    even = ib_fma_f64(even, square, -0x1.0f0aac74ab32bp+29);
    even = ib_fma_f64(even, square, 0x1.9a8f6afc40a19p+20);
    even = ib_fma_f64(even, square, 0x1.cec9f53b9386ap+12);
    even = ib_fma_f64(even, square, -0x1.918f9f97936f6p+6);
    even = ib_fma_f64(even, square, -0x1.ad8d53e613989p+0);
    even = ib_fma_f64(even, square, -0x1.ec8e106de0a2fp-4);
    even = ib_fma_f64(even, square, -0x1.cbc54df1e92ep-5);
    double odd = 0x1.45b8aea882a07p+56;
    odd = ib_fma_f64(odd, square, -0x1.341e6ffafa828p+51);
    odd = ib_fma_f64(odd, square, 0x1.23214d692d837p+45);
    odd = ib_fma_f64(odd, square, -0x1.8b794674b103dp+38);
    odd = ib_fma_f64(odd, square, 0x1.d6e5e5ac6c0f4p+31);
    odd = ib_fma_f64(odd, square, -0x1.069735b0184d3p+25);
    odd = ib_fma_f64(odd, square, 0x1.e23678465104fp+17);
    odd = ib_fma_f64(odd, square, -0x1.21936a1ea1c44p+9);
    odd = ib_fma_f64(odd, square, -0x1.727a1058f659ep+3);
    odd = ib_fma_f64(odd, square, -0x1.76137f7ae6917p-2);
    odd = ib_fma_f64(odd, square, -0x1.f89c230615615p-5);
    odd = ib_fma_f64(odd, square, -0x1.3f796198ee62dp-3);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.8ebe783a8403p-2);
}

/* K1(x) = 1/x + x P(x²) + log(x) I1(x), for P's argument in [0, 1]. */
IB_INLINE double ib_k1_polynomial(double v) {
    const double t = v, square = t * t;
    double even = -0x1.86258b263d5c4p-34;
    even = ib_fma_f64(even, square, -0x1.a2918212c418cp-20);
    even = ib_fma_f64(even, square, -0x1.303ae729ff27ep-8);
    double odd = -0x1.db68a108d714bp-42;
    odd = ib_fma_f64(odd, square, -0x1.e212b2dc0eadfp-27);
    odd = ib_fma_f64(odd, square, -0x1.d802af7a6fc0cp-14);
    odd = ib_fma_f64(odd, square, -0x1.5dadb014541ecp-4);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, -0x1.3b5b6028a83d6p-2);
}

/* K1(x) = exp(-x) v P(v) with v = 1 / sqrt(x), for P's argument in [0, 1]. */
IB_INLINE double ib_k1_far_polynomial(double v) {
    const double t = v - 0.5, square = t * t;
    double even = 0x1.042e7fd01b365p-6;
    even = ib_fma_f64(even, square, 0x1.9a638677e4542p-5);
    even = ib_fma_f64(even, square, -0x1.99b1a6d65c357p-4);
    even = ib_fma_f64(even, square, 0x1.36ff663363e2bp-5);
    even = ib_fma_f64(even, square, 0x1.2d7ed79004b25p-6);
    even = ib_fma_f64(even, square, 0x1.a2e290771f638p-15);
    even = ib_fma_f64(even, square, -0x1.2f71afdeb8c37p-6);
    even = ib_fma_f64(even, square, -0x1.9d128b89ca99p-9);
    even = ib_fma_f64(even, square, 0x1.3551651d86d8p-6);
    even = ib_fma_f64(even, square, 0x1.e39880ab884ddp-9);
    even = ib_fma_f64(even, square, -0x1.25d632f749489p-5);
    even = ib_fma_f64(even, square, 0x1.0d9e92519ce45p-6);
    even = ib_fma_f64(even, square, 0x1.4c1d7f494a8b3p-2);
    double odd = -0x1.30e344e885fedp-4;
    odd = ib_fma_f64(odd, square, 0x1.3aaa7473f314cp-4);
    odd = ib_fma_f64(odd, square, 0x1.3763f52a64e9bp-7);
    odd = ib_fma_f64(odd, square, -0x1.c93f75a513faap-6);
    odd = ib_fma_f64(odd, square, -0x1.a1b6e69b20157p-7);
    odd = ib_fma_f64(odd, square, 0x1.acb6a08567d9cp-7);
    odd = ib_fma_f64(odd, square, 0x1.d8f965031c7dfp-7);
    odd = ib_fma_f64(odd, square, -0x1.4d1bb4e694e9ap-7);
    odd = ib_fma_f64(odd, square, -0x1.1c2bd91b64362p-6);
    odd = ib_fma_f64(odd, square, 0x1.24eea78f4760fp-6);
    odd = ib_fma_f64(odd, square, 0x1.05bd9fbe78db5p-5);
    odd = ib_fma_f64(odd, square, -0x1.0c636c6987debp-3);
    odd = ib_fma_f64(odd, square, 0x1.a7520dfb3f9aap-2);
    return ib_fma_f64(ib_fma_f64(even, t, odd), t, 0x1.5cf785b4a0203p+0);
}

/* clang-format on */
