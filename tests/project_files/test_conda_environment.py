import pytest

from tests.support.projects import lines_of, project_of


def test_a_written_environment():
    text = """
        name: ldm
        channels: [pytorch, nvidia, defaults]
        dependencies:
          - python=3.8.5
          - pip=20.3
          - cudatoolkit=11.3
          - pytorch-cuda=11.8
          - pytorch::pytorch=1.11.0
          - librosa
          - libsndfile
          - ffmpeg
          - gxx_linux-64
          - pip:
            - --extra-index-url https://packages.acme.example/simple
            - transformers==4.19.2  # newer ones fail
            - -r deps/extra.txt
            - -e git+https://git.example/openai/CLIP.git@main#egg=clip
            - -e .
    """
    project = project_of({"environment.yaml": text, "deps/extra.txt": "einops"})
    assert lines_of(project) == ["torch==1.11.0.*", "librosa", "transformers==4.19.2", "clip", "einops"]
    assert (project.pythons, project.name, project.has_own_index) == ("==3.8.*", None, True)
    assert project.sourced == {"torch", "librosa", "clip"}


def test_in_an_exported_environment_the_builds_tell_what_is_pythons():
    text = """
        dependencies:
          - _libgcc_mutex=0.1=main
          - aom=3.6.0=h6a678d5_0
          - numpy=1.24.3=py310h5f9d8c6_1
          - numpy-base=1.24.3=py310hb5e798b_1
          - python=3.10.13=h955ad1f_0
          - pytorch=2.0.1=py3.10_cuda11.8_cudnn8.7.0_0
          - typing_extensions=4.9.0=pyha770c72_0
        prefix: /home/user/miniconda3/envs/demo
    """
    project = project_of({"environment.yml": text})
    assert (lines_of(project), project.pythons) == (
        ["numpy==1.24.3", "torch==2.0.1", "typing-extensions==4.9.0"],
        "==3.10.*",
    )


ENTRIES = {
    "numpy=1.21": ["numpy==1.21.*"],
    "numpy = 1.21": ["numpy==1.21.*"],
    "numpy==1.21": ["numpy==1.21"],
    "numpy 1.21": ["numpy==1.21"],
    "numpy 1.21*": ["numpy==1.21.*"],
    "numpy=1.21.*": ["numpy==1.21.*"],
    "numpy 1.21.2 py39_0": ["numpy==1.21.2"],
    "numpy >= 1.21, <2": ["numpy<2,>=1.21"],
    "numpy>=1.21.*,!=1.22.*": ["numpy!=1.22.*,>=1.21"],
    "numpy=1.21|1.23": ["numpy"],
    "numpy[version='>=1.21,<2', build=py*]": ["numpy<2,>=1.21"],
    "conda-forge/linux-64::NumPy": ["numpy"],
    "pytorch=*=*cuda*": ["torch"],
    "numpy=newest": [],
    "=1.21": [],
}


@pytest.mark.parametrize(("entry", "meaning"), ENTRIES.items(), ids=ENTRIES)
def test_an_entry(entry, meaning):
    assert lines_of(project_of({"environment.yml": f"dependencies:\n  - {entry}"})) == meaning


def test_a_range_of_pythons_stays_one():
    assert project_of({"environment.yml": "dependencies:\n  - python>=3.9,<3.12"}).pythons == "<3.12,>=3.9"


BROKEN = {
    "no YAML": "dependencies: [numpy",
    "a list": "- numpy",
    "no list": "dependencies: numpy",
    "other shapes": "dependencies: [[numpy], {pip: numpy}, {pip: [[numpy]]}]",
    "an alias": "base: &base [numpy]\ndependencies: *base",
    "an impossible escape": 'dependencies: ["\\UFFFFFFFF"]',
}


@pytest.mark.parametrize("text", BROKEN.values(), ids=BROKEN)
def test_a_file_that_cannot_be_read_costs_no_other(text):
    assert lines_of(project_of({"environment.yml": text, "requirements.txt": "torch"})) == ["torch"]
