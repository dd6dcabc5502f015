import pytest

from tests.support.causes import ROCM, UNRELATED, assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, sample, smi, suspected, tensorflow_form, torch_report, traceback

DLERROR = "2022-05-01 10:00:00.1: W tensorflow/dso_loader.cc:64] Could not load dynamic library '{0}'; dlerror: {0}: cannot open shared object file\n"
MISSING = "ImportError: {}: cannot open shared object file\n"
NO_CODEC = "RuntimeError: Could not load libtorchcodec. Likely causes:\n"
NO_PROVIDER = "RuntimeError: CUDA_PATH is set but CUDA wasn't able to be loaded."
NO_DLL = 'OSError: [WinError 126] Error loading "{}" or one of its dependencies.'
TRIGGERS = {
    "cudnn-wheel-removed": (sample("cudnn-cudnn-removed.txt"), "nvidia-cudnn-cu13==9.24.0.43"),
    "cudart-of-another-major": (
        "ImportError: libcudart.so.13: cannot open shared object file" + torch_report(),
        "its build for CUDA 12",
    ),
    "cublas": ("OSError: libcublas.so.12: cannot open shared object file", 'pip install "nvidia-cublas-cu12==12.*"'),
    "cudnn-beside-torch": (
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}"
        + torch_report(),
        "install nvidia-cudnn-cu12==9.5.1.17\nLD_LIBRARY_PATH=",
    ),
    "tensorflow-cudart": (
        "Could not load dynamic library 'libcudart.so.11.0'" + tensorflow_form(),
        "CUDA 11.8 and cuDNN 8.6",
    ),
    "tensorflow-cudnn-warning": (
        "My GPU is not detected.\n" + DLERROR.format("libcudnn.so.8") + tensorflow_form(),
        "CUDA 11.8 and cuDNN 8.6",
    ),
    "tensorflow-cannot-dlopen": (
        "W gpu_device.cc:2251] Cannot dlopen some GPU libraries." + tensorflow_form("2.16.1"),
        '"tensorflow[and-cuda]==2.16.1"',
    ),
    "libcuda-beside-a-driver": (
        "ImportError: libcuda.so.1: cannot open shared object file" + smi("550.54.15", "12.4"),
        "GPU access",
    ),
    "onnxruntime-names-its-needs": (
        "Failed to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*",
        "CUDA `12` and cuDNN `9`",
    ),
    "cudnn-8-beside-cudnn-9": (
        "OSError: libcudnn.so.8: cannot open shared object file"
        + torch_report(packages=["nvidia-cudnn-cu12==9.5.1.17"]),
        "built for cuDNN 9",
    ),
    "cudart-beyond-the-driver": (
        "ImportError: libcudart.so.13: cannot open shared object file" + smi("570.86.15", "12.8"),
        "driver stops at CUDA 12",
    ),
    "visual-cpp-runtime": (
        "ImportError: Could not find the DLL(s) 'msvcp140_1.dll'. TensorFlow requires that",
        "Visual C++",
    ),
    "libomp-on-macos": (
        "ImportError: dlopen(/Users/a/_C.so, 2): Library not loaded: @rpath/libomp.dylib",
        "package manager",
    ),
    "tensorrt-dll": ("FileNotFoundError: Could not find: nvinfer.dll. Is it on your PATH?", "TensorRT"),
    "cudss": (MISSING.format("libcudss.so.0"), "package manager"),
    "ffmpeg-for-torchcodec": (
        NO_CODEC + MISSING.format("libavutil.so.59") + MISSING.format("libavutil.so.58"),
        "FFmpeg",
    ),
    "mkl-in-chinese": ("ImportError: libmkl_rt.so.2: 无法打开共享对象文件: 没有那个文件或目录", "package manager"),
    "xpu-dll": (
        'Arc A770\n\nOSError: [WinError 126] Error loading "C:\\v\\Lib\\site-packages\\torch\\lib\\c10_xpu.dll" or one of its dependencies.',
        "oneAPI",
    ),
}
LOOK_ALIKES = {
    "tensorflow-warning-survived": DLERROR.format("libcudart.so.11.0") + UNRELATED,
    "tensorflow-without-tensorrt": "My GPU is not detected.\n" + DLERROR.format("libnvinfer.so.7"),
    "onnxruntime-without-tensorrt": "It is slow.\nE provider_bridge_ort.cc:1992 Failed to load library: libnvinfer.so.10: cannot open shared object file",
    "torchs-own-library": MISSING.format("libtorch_cpu.so"),
    "libcurl": MISSING.format("libcurl.so.4"),
    "libgl": "ImportError: libGL.so.1: cannot open shared object file",
    "only-named-in-words": "It is looking for libcudart.so.12 in an odd order." + torch_report(),
    "ffmpeg-without-torchcodec": MISSING.format("libavutil.so.58"),
    "ffmpeg-lacks-a-dependency": NO_CODEC + MISSING.format("libavutil.so.59") + MISSING.format("libvpx.so.9"),
    "ffmpeg-lacks-a-symbol": NO_CODEC
    + MISSING.format("libavutil.so.59")
    + "FFmpeg version 6: libavcodec.so.60: undefined symbol: vpx_init",
    "provider-error-beside-another-topic": "Faces are blurry\n\nFailed to load libonnxruntime_providers_tensorrt.so: libcublas.so.11: cannot open shared object file",
    "libcuda-but-cuda-works": MISSING.format("libcuda.so.1") + torch_report(),
    "libcuda-warning-survived": "It warns of libcuda.so.1: cannot open shared object file\n\n"
    + "```\nWARNING libcuda.so.1: cannot open shared object file\nEpoch 1: loss=0.3\n```"
    + smi("550.54.15", "12.4"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("missing-library", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (MISSING.format("libnppicc.so.11") + torch_report(), "from CUDA 11, but this environment has CUDA 12"),
        (MISSING.format("libcusolver.so.11") + torch_report(), "from CUDA 11 or 12 is needed"),
        (MISSING.format("libcusparse.so.12") + "CUDA 11.8", "from CUDA 12 or 13, but you report CUDA 11"),
        (MISSING.format("libcurand.so.10") + "CUDA 10.2", "`libcurand.so.10` is needed"),
        (MISSING.format("libnvinfer.so.8"), "`libnvinfer.so.8` is needed"),
        (
            MISSING.format("libhipblas.so.3") + torch_report(**ROCM),
            "from ROCm 7 or 10, but this environment has ROCm 6",
        ),
        (MISSING.format("libMIOpen.so.1"), "`libMIOpen.so.1` is needed"),
        (MISSING.format("libsycl.so.8") + "Arc A770", "`libsycl.so.8` is needed"),
        (MISSING.format("libmkl_intel_lp64.so.1"), "Intel's MKL"),
        (MISSING.format("libmpi.so.40") + torch_report(), "MPI"),
        (MISSING.format("libcufft.so.11") + MISSING.format("libcublas.so.12"), "Also missing: `libcublas.so.12`."),
        ("RuntimeError: CUDA_PATH is set but CUDA wasn't able to be loaded.", "ONNX Runtime does not find"),
        ("It keeps asking for `libcudart.so.13`." + torch_report(), "from CUDA 13"),
        ("My GPU is not detected.\n" + DLERROR.format("librocblas.so") + DLERROR.format("libMIOpen.so"), "`libMIOpen"),
        ("The import fails.\n```\nlibrccl.so.1 => not found\nlibhiprtc.so.6 => not found\n```", "`librccl.so.1`, `lib"),
    ],
)
def test_any_library_of_the_stack_is_named_with_its_release(text, summary):
    assert_leads("missing-library", text, "")
    assert summary in diagnosed(text).findings[0].summary


@pytest.mark.parametrize(
    "error",
    [NO_PROVIDER, 'LoadLibrary failed with error 126 "" when trying to load "C:\\v\\onnxruntime_providers_cuda.dll"'],
)
def test_cudas_libraries_are_not_advised_for_another_makers_gpu(error):
    assert "missing-library" in suspected(f"It stops on my RTX 3060.\n\n{error}")
    assert "missing-library" not in suspected(f"It stops on my RX 7600, with DirectML.\n\n{error}")


@pytest.mark.parametrize("tried", ["libcuda.so.1", "libnvinfer.so.10"])
def test_the_driver_and_tensorrt_are_not_listed_with_the_toolkits_libraries(tried):
    text = f"```\nWARNING {tried}: cannot open shared object file\n{MISSING.format('libcublas.so.12')}```"
    assert diagnosed(text).findings[0].summary == "`libcublas.so.12` from CUDA 12 is needed, but is not found."


def test_a_cudnn_of_the_wanted_major_on_disk_is_put_in_reach():
    on_disk = collected(
        {"On disk": "libcudnn.so.8", "Version": "8.9.7", "Folder": "/opt/cudnn8/lib", "Package": "(none)"}
    )
    assert_leads("missing-library", MISSING.format("libcudnn.so.8") + on_disk, "It is on disk")


def test_a_framework_gets_back_the_cudnn_that_it_pins():
    report = collected(
        {"Package": "torch==2.3.1, nvidia-cudnn-cu12==9.1.0.70", "Folder": SITE},
        {"Requirement": "nvidia-cudnn-cu12==8.9.2.26", "Of": "torch"},
    )
    assert_leads(
        "missing-library",
        traceback(MISSING.format("libcudnn.so.8"), "torch/__init__.py") + report,
        "nvidia-cudnn-cu12==8.9.2.26",
    )


def test_a_folder_named_like_torchs_does_not_make_a_dll_torchs():
    assert suspected(NO_DLL.format(r"C:\app\torch\lib\shm.dll")) == ["missing-library"]
    assert suspected(NO_DLL.format(r"C:\v\Lib\site-packages\meshkit\torch\lib\ops.dll")) == []


def test_a_tensorflow_that_sees_the_gpu_has_not_skipped_it():
    error = "My GPU is not used.\n" + DLERROR.format("libcudnn.so.8")
    assert "missing-library" in suspected(error + collected({"Import": "tensorflow", "Sees GPU": "no"}))
    assert suspected(error + collected({"Import": "tensorflow", "Sees GPU": "yes"})) == []
