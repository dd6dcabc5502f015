"""setup.cfg and setup.py."""

import pytest

from tests.support.projects import lines_of, project_of


def test_setup_cfg():
    text = """
        [metadata]
        name = Depth.Tools
        description = 100% faster
        a line that is no option

        [options]
        python_requires = >=3.8
        install_requires =
            torch>=1.13  # for scaled_dot_product_attention
            # timm
            pywin32; os_name == "nt"

        [options.extras_require]
        demo = gradio<4
        docs = file: docs/requirements.txt
    """
    project = project_of({"setup.cfg": text, "docs/requirements.txt": "sphinx"})
    assert (project.name, project.pythons) == ("depth-tools", ">=3.8")
    assert lines_of(project) == ["torch>=1.13", 'pywin32; os_name == "nt"']
    assert (lines_of(project, "demo"), lines_of(project, "docs/requirements.txt")) == (["gradio<4"], ["sphinx"])


def test_setup_cfg_can_take_its_list_from_files():
    project = project_of({"setup.cfg": "[options]\ninstall-requires = file: a.in, b.in", "a.in": "jax", "b.in": "flax"})
    assert lines_of(project) == ["jax", "flax"]


def test_setup_py_is_read_and_not_run(tmp_path, recwarn):
    text = f"""
        import re, setuptools
        open({str(tmp_path / "ran")!r}, "w")
        version = re.search("\\d+", open("VERSION").read())[0]
        NAME = "segmenter"
        extras = {{"ui": ["gradio<4"], ":python_version<'3.11'": ["tomli"]}}
        extras["gpu:sys_platform=='linux'"] = ["triton"]
        extras["all"] = extras["ui"] + ["onnx"]

        if __name__ == "__main__":
            setuptools.setup(
                name=NAME, version=version, python_requires=">=3.9", install_requires=["torch>=2"], extras_require=extras
            )
    """
    project = project_of({"setup.py": text})
    assert (project.name, project.pythons) == ("segmenter", ">=3.9")
    assert lines_of(project) == ["torch>=2", 'tomli; python_version < "3.11"']
    assert [lines_of(project, group) for group in ("ui", "gpu", "all")] == [
        ["gradio<4"],
        ['triton; sys_platform == "linux"'],
        ["onnx"],
    ]
    assert (list(tmp_path.iterdir()), recwarn.list) == ([], [])


LISTS = {
    "bound to a name": ("NEEDS: list = ('jax', 'flax')\nsetup(install_requires=NEEDS)", ["jax", "flax"]),
    "joined": ("a = ['jax']\nb = 'flax'\nsetup(install_requires=[*a, b] + ['optax'])", ["jax", "flax", "optax"]),
    "as lines of a text": ("setup(install_requires='''\njax  # any\nflax\n''')", ["jax", "flax"]),
    "in a dictionary of arguments": ("a = dict(install_requires=['jax'])\nsetup(**{**a})", ["jax"]),
    "partly computed": ("setup(install_requires=['jax', f'flax=={v}', 'optax' + pin] + more())", ["jax"]),
    "added to under a condition": ("a = ['jax']\nif gpu:\n    a += ['cupy']\n    a.append('x')\nsetup(install_requires=a)", ["jax"]),
    "chosen by a condition": ("if gpu:\n    a = ['cupy']\nelse:\n    a = ['numpy']\nsetup(install_requires=a)", []),
    "filtered afterwards": ("a = ['jax']\na = [x for x in a if ok(x)]\nsetup(install_requires=a)", []),
    "names in a circle": ("a = b\nb = a\nsetup(install_requires=a)", []),
    "a list in itself": ("a = [*a]\nsetup(install_requires=a)", []),
    "given to another function": ("configure(install_requires=['jax'])", []),
    "in Python 2": ("print 'hello'\nsetup(install_requires=['jax'])", []),
}  # fmt: skip


@pytest.mark.parametrize(("source", "meaning"), LISTS.values(), ids=LISTS)
def test_a_list_in_setup_py(source, meaning):
    assert lines_of(project_of({"setup.py": source})) == meaning
