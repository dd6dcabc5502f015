import pytest

from tests.support.causes import assert_leads
from tests.support.reports import diagnosed, suspected, torch_report

TRIGGERS = {
    "nvjitlink-symbol": (
        "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkGetErrorLogSize_12_9, version libnvJitLink.so.12",
        "env -u LD_LIBRARY_PATH",
    ),
    "nccl-symbol-with-a-toolkit-on-the-path": (
        "ImportError: libtorch_cuda.so: undefined symbol: ncclCommWindowRegister\nLD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/cuda/lib64",
        "LD_LIBRARY_PATH=/usr/local/nvidia/lib64 python",
    ),
    "outdated-cublas": ("RuntimeError: Outdated cuBLAS installation found.", "system copy"),
    "other-folders-stay-on-the-path": (
        "libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1\nexport LD_LIBRARY_PATH=/usr/local/cuda/lib64:/opt/amazon/efa/lib:$LD_LIBRARY_PATH",
        "LD_LIBRARY_PATH=/opt/amazon/efa/lib python",
    ),
    "cudart-symbol-in-torch": (
        "ImportError: /v/torch/lib/libtorch_cuda.so: undefined symbol: cudaGraphDebugDotPrint",
        "system copy",
    ),
    "cusolver-symbol-in-jaxlib": (
        "ImportError: /v/jaxlib/cuda/_solver.so: undefined symbol: cusolverDnXgeev",
        "system copy",
    ),
}
LOOK_ALIKES = {
    "differing-wheels-without-an-error": torch_report(
        packages=["nvidia-cufft-cu12==11.3.0.4", "nvidia-curand-cu12==10.3.7.77", "nvidia-nvjitlink-cu12==12.9.86"]
    ),
    "own-symbol-with-a-cuda-prefix": "ImportError: x.so: undefined symbol: cuda_helper_init",
    "own-kernel-launcher": "ImportError: /v/add.cpython-312.so: undefined symbol: cudaAddKernelLauncher",
    "own-library-lacks-cublas": "ImportError: /v/mine.so: undefined symbol: cublasCreate_v2",
    "linker-error": "ld.lld: error: undefined symbol: cudaMalloc",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("cuda-library-skew", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    ("symbol", "ending"),
    [
        ("ncclCommRegister", "The symbol came with 2.19."),
        ("__nvJitLinkComplete_12_4", "The symbol came with 12.4."),
        ("ncclAllReduce", "its caller needs."),
        ("ncclNotYetWritten", "its caller needs."),
    ],
)
def test_the_atlas_dates_the_symbol(symbol, ending):
    (finding,) = diagnosed(f"ImportError: /v/torch/lib/libtorch_cuda.so: undefined symbol: {symbol}").suspected
    assert finding.summary.endswith(ending)


def test_a_symbol_that_one_part_of_cudnn_wants_from_another_is_another_cause():
    text = "OSError: /usr/lib/libcudnn_cnn_train.so.8: undefined symbol: cudnnGetLibConfig, version libcudnn_ops_infer.so.8"
    assert suspected(text) == ["mixed-sublibraries"]
