import pytest

from envtriage.diagnosis.case.project import Declared
from tests.support.projects import lines_of, project_of

LINES = {
    "a bare name": ("Pillow", "pillow"),
    "spaces and a comment": ("  Huggingface_Hub == 0.25.2  # newer ones lack cached_download", "huggingface-hub==0.25.2"),
    "a no-break space": ("numpy\xa0<\xa02", "numpy<2"),
    "a local label": ("torch==2.1.0+cu118", "torch==2.1.0+cu118"),
    "extras": ("rembg[gpu,CLI]>=2", "rembg[cli,gpu]>=2"),
    "a marker": ("triton>=2; sys_platform == 'linux'", 'triton>=2; sys_platform == "linux"'),
    "hashes": ("numpy==1.26.4 \\\n" + f"    --hash=sha256:{'0' * 64} \\\n" * 40 + "    --hash=sha256:11\n    # via torch", "numpy==1.26.4"),
    "a continued range": ("scipy>=1.10,\\\n  <1.14", "scipy<1.14,>=1.10"),
    "a continuation at the end": ("scipy \\", "scipy"),
    "a comment that ends in a backslash": ("# see C:\\docs\\\ntqdm", "tqdm"),
    "an index on the same line": ("torch==1.13.1+cu117 --extra-index-url https://download.pytorch.org/whl/cu117", "torch==1.13.1+cu117"),
}  # fmt: skip


@pytest.mark.parametrize(("line", "meaning"), LINES.values(), ids=LINES)
def test_a_requirement(line, meaning):
    project = project_of({"requirements.txt": line.encode()})
    assert (lines_of(project), project.sourced, project.has_own_index) == ([meaning], set(), False)


@pytest.mark.parametrize(
    "line", ["numpy<1.24>=1.18", "torch=1.13", "pip install torch", "<<<<<<< HEAD", "-e .", ".[dev]", "--pre"]
)
def test_a_line_without_a_requirement_costs_no_other(line):
    project = project_of({"requirements.txt": f"einops\n{line}\ntqdm"})
    assert (lines_of(project), project.sourced) == (["einops", "tqdm"], set())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(encoding):
    project = project_of({"requirements.txt": "gradio==3.50.2\r\n# für die Demo\r\ntqdm\r\n".encode(encoding)})
    assert project.declared == (
        Declared("gradio", "==3.50.2", file="requirements.txt"),
        Declared("tqdm", file="requirements.txt"),
    )


SOURCES = {
    "a name at an address": ("CLIP @ git+https://git.example/openai/CLIP.git@a1d0717", ["clip"], "clip"),
    "the same with a marker": ("apex@https://files.example/a.zip; os_name == 'posix'", ['apex; os_name == "posix"'], "apex"),
    "an egg": ("-e git+https://git.example/CompVis/taming.git@master#egg=taming_transformers", ["taming-transformers"], "taming-transformers"),
    "an egg with extras": ("git+https://git.example/a/b#subdirectory=py&egg=diffusers[torch]", ["diffusers[torch]"], "diffusers"),
    "a wheel's address": ("https://files.example/v2/flash_attn-2.7.4%2Bcu12-cp310-cp310-linux_x86_64.whl", ["flash-attn"], "flash-attn"),
    "a wheel beside the file": ("insightface-0.7.3-cp310-cp310-win_amd64.whl", ["insightface"], "insightface"),
    "a repository": ("git+https://git.example/facebook/pytorch3d.git@release/0.7", [], "pytorch3d"),
    "a repository by SSH": ("git+ssh://git@git.example/acme/kernels.git", [], "kernels"),
    "a forge's archive": ("https://git.example/huggingface/peft/archive/main.zip", [], "peft"),
    "a source archive": ("vendor/mmcv-1.7.0.tar.gz", [], "mmcv"),
    "a folder": ("./submodules/simple-knn/", [], "simple-knn"),
    "an editable folder on Windows": ("--editable=submodules\\simple_knn[cuda]", [], "simple-knn"),
}  # fmt: skip


@pytest.mark.parametrize(("line", "declared", "sourced"), SOURCES.values(), ids=SOURCES)
def test_a_package_from_elsewhere_is_declared_only_where_its_name_is_certain(line, declared, sourced):
    project = project_of({"requirements.txt": line})
    assert (lines_of(project), project.sourced) == (declared, {sourced})


INDEXES = {
    "PyTorch's": ("--extra-index-url https://download.pytorch.org/whl/cu121", False),
    "PyTorch's page of links": ("-f https://download.pytorch.org/whl/torch_stable.html", False),
    "NVIDIA's, in quotes": ('--extra-index-url="https://developer.download.nvidia.com/compute/redist"', False),
    "JAX's": ("--find-links https://storage.googleapis.com/jax-releases/jax_cuda_releases.html", False),
    "one in a comment": ("# -i https://packages.acme.example/simple", False),
    "a company's": ("-i https://packages.acme.example/simple", True),
    "without a space": ("-ihttps://packages.acme.example/simple", True),
    "after another option": ("--trusted-host acme.example --index-url http://acme.example/simple", True),
    "another bucket beside JAX's": ("-f https://storage.googleapis.com/acme/wheels.html", True),
    "a vendor's name in another domain": ("-i https://download.pytorch.org.acme.example/whl", True),
    "a vendor's, with a login": ("-i https://${USER}:${TOKEN}@urm.nvidia.com/simple", True),
    "a folder": ("--find-links ./wheels", True),
    "a variable": ("--index-url ${INDEX}", True),
    "a broken address": ("--index-url https://[acme", True),
}


@pytest.mark.parametrize(("line", "is_own"), INDEXES.values(), ids=INDEXES)
def test_an_index(line, is_own):
    project = project_of({"requirements.txt": f"{line}\ntorch"})
    assert (project.has_own_index, lines_of(project)) == (is_own, ["torch"])
