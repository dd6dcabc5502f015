import platform

import pytest

UUID = "GPU-5f1c2a9e-77aa-4c0b-9d11-0123456789ab"
LEAKS = {
    "https://bob:Zebra111@example.invalid/simple": "https://***@example.invalid/simple",
    "https://example.invalid/model?sig=Zebra222&x=1": "https://example.invalid/model?***",
    "Authorization: Bearer Zebra333.abc": "***",
    "{'api_key': 'Zebra 444'}": "{'api_key': ***}",
    "password=Zebra": "password=***",
    "['--hf-token', 'Zebra555']": "--hf-token",
    "hf_Zebra666abcdefghij": "***",
    "nvapi-Zebra777abcdefghij": "***",
    "zebra@example.invalid": "***",
    "/home/zebra/data.bin": "/home/***/data.bin",
    r"C:\Users\Zebra\venv": r"C:\Users\***\venv",
    "connect to 192.0.2.7:29500": "connect to ***:29500",
    UUID: "GPU-***",
}
HARMLESS = [
    "KeyError: 'weight'",
    "nvidia-curand-cu12 10.3.2.106 at /opt/secrets:/usr/lib/nvidia",
    "undefined symbol: _ZN5cudnn23create_kernel_cache_keyEv, version libcudnn_graph.so.9",
    "No module named 'hf_transfer_extras'",
]


def failing(machine, *messages):
    machine.install("jax", "0.9.0", {"jax/__init__.py": f"raise OSError({' '.join(messages)!r})"})


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_credentials_in_errors_are_masked(bare, options):
    failing(bare, *LEAKS)
    result = bare.collect(*options)
    assert not any(secret in result.text.lower() for secret in ("zebra", "bob", "5f1c2a9e", "192.0.2"))
    assert all(masked in result.one("jax", "loaded").detail for masked in LEAKS.values())


def test_look_alikes_are_kept(bare):
    failing(bare, *HARMLESS)
    assert bare.collect().one("jax", "loaded").detail == "OSError: " + " ".join(HARMLESS)


def test_only_listed_variables_are_shown_and_secret_values_never(bare):
    bare.variables.update(
        NCCL_TOKEN="plain-words-1", CUDA_API_KEY="plain-words-2", CUDA_NOTES="plain-words-3", CUDA_VISIBLE_DEVICES=UUID
    )
    bare.variables.update(DB_PASSWORD="20260131", MAX_TOKENS="131072")
    failing(bare, "the server refused plain-words-1, plain-words-2 and 20260131 for 131072")
    result = bare.collect()
    assert "plain-words" not in result.text
    assert "refused ***, *** and *** for 131072" in result.text
    assert {fact.component: fact.detail for fact in result.report.facts if fact.component[0] == "$"} == {
        "$CUDA_VISIBLE_DEVICES": "GPU-***"
    }


def test_home_user_and_host_are_left_out(machine):
    machine.variables.update(
        USER="mallory",
        HOSTNAME="node17.lab.example",
        PYTHONPATH=f"/scratch/mallory/code:{machine.home}:{machine.home}2",
    )
    failing(machine, f"node17:4242 and node17.lab.example refused Mallory on {platform.node()}.")
    result = machine.collect()
    assert not any(
        name in result.text.lower() for name in ("mallory/", "mallory ", "node17", "lab.example", f"{machine.home}/")
    )
    assert result.one("$PYTHONPATH", "loaded").detail.startswith("/scratch/$USER/code:~:/")


def test_a_user_named_after_a_vendor_spoils_no_path(machine):
    machine.variables.update(USER="nvidia", HOSTNAME="cuda")
    assert "/nvidia/cudnn/lib/" in machine.collect().one("cudnn", "loaded", process="torch").path


def test_the_arguments_of_run_are_not_repeated(bare):
    script = 'echo "error: login with $2 and ${3#*=} failed" >&2; exit 1'
    result = bare.collect(
        "--run", "sh", "-c", script, "customer-name", "--password", "plain-words-1", "--key=plain-words-2"
    )
    assert "error: login with *** and *** failed" in result.text
    assert "customer-name" not in result.text
