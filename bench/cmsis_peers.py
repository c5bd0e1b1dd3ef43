"""CMSIS-DSP, built from its makers' source package with harcore's compiler and flags."""

import subprocess
import sys
import tarfile
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from bench.device_peers import counted

RELEASE = "cmsisdsp-1.10.3"
BANDS = np.array([1, 2, 3, 5, 8, 13, 21, 34, 64])

#: The package leaves out CMSIS-Core, without which it would use no DSP instruction.
CORE = """
#define __ALIGNED(x) __attribute__((aligned(x)))
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __STATIC_INLINE static inline
#define __WEAK
#define __ASM __asm__
#define __SMLALD __builtin_arm_smlald
"""

#: In place of libm: short polynomials with no special cases, which can only favour the peer.
MATHS = """
typedef union { float value; int32_t bits; } Float;
float expf(float x) {
  if (x < -87) return 0;
  const int whole = (int)(x * 1.442695f - 0.5f);
  const float r = x - whole * 0.6931472f;
  const Float power = {.bits = (whole + 127) << 23};
  return power.value * (1 + r * (1 + r * (0.5f + r * (0.16667f + r * (0.0419f + r * 0.00837f)))));
}
float logf(float x) {
  Float own = {x};
  const int whole = (own.bits >> 23) - 127;
  own.bits -= whole << 23;
  const float r = (own.value - 1) / (own.value + 1), s = r * r;
  return whole * 0.6931472f + r * (2 + s * (0.66667f + s * (0.4f + s * 0.31f)));
}
#ifndef __ARM_FP
float sqrtf(float x) {
  Float root = {x};
  root.bits = (root.bits >> 1) + 0x1fbb4000;
  for (int i = 0; i < 2; ++i) root.value = (root.value + x / root.value) / 2;
  return root.value;
}
#endif
"""


@cache
def package():
    folder = Path.home() / ".cache" / "harcore"
    if not (folder / f"{RELEASE}.tar.gz").is_file():
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "cmsisdsp"]
        subprocess.run([*download, "-d", folder, RELEASE.replace("-", "==")], check=True)
    if not (folder / RELEASE).is_dir():
        with tarfile.open(folder / f"{RELEASE}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return folder / RELEASE


def with_cmsis(functions, body, rows, target):
    paths = [next(package().glob(f"Source/*/arm_{name}.c")) for name in functions]
    source = "".join(f'#include "{path}"\n' for path in paths)
    source += MATHS + body
    options = ["-I.", *(f"-I{package() / name}" for name in ("Include", "PrivateInclude"))]
    options += ["-DARM_MATH_LOOPUNROLL", "-fbuiltin"]
    return counted(source, rows, target, *options, headers={"cmsis_compiler.h": CORE})


def array(kind, name, values):
    items = ", ".join(map(repr, np.ravel(values).tolist()))
    return f"static const {kind} {name}[] = {{{items}}};\n"


def voting(classes, row_type, favours_first):
    """One-vs-one, where `favours_first` is C for the pair of that number."""
    return f"""int classify(const {row_type}* row) {{
      uint8_t votes[{classes}] = {{0}};
      int best = 0, pair = 0;
      for (int a = 0; a < {classes}; ++a)
        for (int b = a + 1; b < {classes}; ++b, ++pair) ++votes[({favours_first}) ? a : b];
      for (int i = 1; i < {classes}; ++i) best = votes[i] > votes[best] ? i : best;
      return best;
    }}"""


def linear_svc(svc, rows, target):
    """A q15 dot product for each pair, with the support vectors collapsed into weights."""
    width, gain = rows.shape[1], 32767 / np.abs(svc.coef_).max()
    weights = np.pad(np.rint(svc.coef_ * gain).astype(int), ((0, 0), (0, width % 2)))
    body = array("q15_t __ALIGNED(4)", "weights", weights)
    body += array("q63_t", "bias", np.rint(svc.intercept_ * gain * 2**14).astype(int))
    dot = f"arm_dot_prod_q15(row, weights + pair * {weights.shape[1]}, {width}, &sum)"
    body += voting(len(svc.classes_), "q15_t", f"{{ q63_t sum; {dot}; sum + bias[pair] > 0; }}")
    return with_cmsis(["dot_prod_q15"], body, np.rint(rows * 2**14).astype(np.int16), target)


def rbf_svc(svc, rows, target):
    """Its SVM has two classes, so each pair has one, with just the vectors that count in it."""
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    body, machines = array("int32_t", "sides", [0, 1]), []
    for pair, (a, b) in enumerate(combinations(range(len(svc.classes_)), 2)):
        duals = svc.dual_coef_[b - 1] * (owner == a) + svc.dual_coef_[a] * (owner == b)
        body += array("float", f"duals{pair}", duals[duals != 0])
        body += array("float", f"vectors{pair}", svc.support_vectors_[duals != 0])
        sizes = f"{np.count_nonzero(duals)}, {rows.shape[1]}, {svc.intercept_[pair]}"
        machines.append(f"{{{sizes}, duals{pair}, vectors{pair}, sides, {svc.gamma}}}")
    body += f"static const arm_svm_rbf_instance_f32 machines[] = {{{', '.join(machines)}}};\n"
    predict = "{ int32_t side; arm_svm_rbf_predict_f32(machines + pair, row, &side); side; }"
    body += voting(len(svc.classes_), "float", predict)
    return with_cmsis(["svm_rbf_predict_f32"], body, rows.astype(np.float32), target)


def spectral_features(windows):
    """For each channel of 128 samples: its mean, RMS, skew, kurtosis and eight bands' log power."""
    x = np.moveaxis(np.asarray(windows, np.float64), 1, 2)
    mean = x.mean(axis=2)
    x = x - mean[..., None]
    power = (x**2).mean(axis=2) + 1e-9
    moments = [mean, power**0.5, (x**3).mean(axis=2) / power**1.5, (x**4).mean(axis=2) / power**2]
    bands = np.add.reduceat(np.abs(np.fft.rfft(x)[..., :64]) ** 2, BANDS[:-1], axis=2)
    return np.dstack([*moments, np.log(bands + 1e-6)]).reshape(len(x), -1)


def spectral_pipeline(pipeline, windows, target):
    """`spectral_features`, and then a fitted StandardScaler and MLPClassifier."""
    scaler, network = pipeline[0], pipeline[-1]
    weights, biases = list(network.coefs_), list(network.intercepts_)
    weights[0] = weights[0] / scaler.scale_[:, None]
    biases[0] = biases[0] - scaler.mean_ @ weights[0]
    channels, body, layers = windows.shape[2], array("uint8_t", "bands", BANDS), ""
    for n, (matrix, bias) in enumerate(zip(weights, biases, strict=True)):
        body += array("float", f"weights{n}", matrix.T) + array("float", f"bias{n}", bias)
        inputs, outputs = matrix.shape
        layers += f"""float values{n + 1}[{outputs}];
          arm_matrix_instance_f32 matrix{n} = {{{outputs}, {inputs}, (float*)weights{n}}};
          arm_mat_vec_mult_f32(&matrix{n}, values{n}, values{n + 1});
          for (int i = 0; i < {outputs}; ++i) {{
            float value = values{n + 1}[i] + bias{n}[i];
            values{n + 1}[i] = value > 0 || {int(n + 1 == len(weights))} ? value : 0;
          }}"""
    body += f"""int classify(const float* window) {{
      arm_rfft_fast_instance_f32 fft;
      arm_rfft_fast_init_128_f32(&fft);
      float x[128], y[128], values0[{12 * channels}], *out = values0, mean, power, sum;
      for (int c = 0; c < {channels}; ++c) {{
        for (int i = 0; i < 128; ++i) x[i] = window[i * {channels} + c];
        arm_mean_f32(x, 128, &mean);
        arm_offset_f32(x, -mean, x, 128);
        arm_mult_f32(x, x, y, 128);
        arm_mean_f32(y, 128, &power);
        power += 1e-9f;
        const float rms = sqrtf(power);
        *out++ = mean;
        *out++ = rms;
        arm_dot_prod_f32(y, x, 128, &sum);
        *out++ = sum / (128 * power * rms);
        arm_dot_prod_f32(y, y, 128, &sum);
        *out++ = sum / (128 * power * power);
        arm_rfft_fast_f32(&fft, x, y, 0);
        for (int b = 0; b < 8; ++b) {{
          const float* first = y + 2 * bands[b];
          arm_dot_prod_f32(first, first, 2 * (bands[b + 1] - bands[b]), &sum);
          *out++ = logf(sum + 1e-6f);
        }}
      }}
      {layers}
      const float* scores = values{len(weights)};
      int best = 0;
      for (int i = 1; i < {len(biases[-1])}; ++i) best = scores[i] > scores[best] ? i : best;
      return best;
    }}"""
    functions = ["common_tables", "const_structs", "bitreversal2"]
    functions += [f"{name}_f32" for name in ("cfft", "cfft_init", "cfft_radix8", "rfft_fast")]
    functions += [f"{name}_f32" for name in ("rfft_fast_init", "mat_vec_mult", "dot_prod", "mult")]
    functions += ["mean_f32", "accumulate_f32", "offset_f32"]
    return with_cmsis(functions, body, np.ascontiguousarray(windows, np.float32), target)
