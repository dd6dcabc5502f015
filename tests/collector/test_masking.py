"""The masking that the collector and the bot share."""

import json
import random
import re
import string

import pytest

from envtriage.collector.masking import CUES, mask_identities, mask_secrets
from envtriage.collector.placed_secrets import OPAQUE_CUE
from envtriage.triage.thread.secrets import read_masked
from tests.support.reports import SAMPLES

HARM = json.loads((SAMPLES / "harm/masking.json").read_bytes())
SECRETS = {
    "https://bob:Zebra111@example.invalid/simple": "https://***@example.invalid/simple",
    "https://Zebra111@example.invalid/repo@main": "https://***@example.invalid/repo@main",
    "https://bob:Ze/bra@example.invalid/simple": "https://***@example.invalid/simple",
    "https://bob:12/Ze@b?r#a@example.invalid/": "https://***@example.invalid/",
    "https://a.invalid,https://bob:Zebra@b.invalid": "https://a.invalid,https://***@b.invalid",
    "https://example.invalid/model?sig=Zebra222&x=1": "https://example.invalid/model?***",
    "Authorization: Bearer Zebra333.abc": "Authorization: ***",
    "Authorization: Token zebra was refused": "Authorization: *** was refused",
    "-H 'Proxy-Authorization: Negotiate zebra' -v": "-H 'Proxy-Authorization: ***' -v",
    "{'Authorization': 'Token zebra'}": "{'Authorization': ***}",
    "Cookie: a=zebra; b=zebra\nHost: x": "Cookie: ***\nHost: x",
    "sent Bearer Zebra333.abc": "sent Bearer ***",
    "sent Basic emVicmE6emVicmE=": "sent Basic ***",
    "invalid API key Zebra-one.": "invalid API key ***.",
    "Incorrect API key provided: 5f1c2a9e77": "Incorrect API key provided: ***",
    "the access token 'zebrazebrazebrazebra' expired": "the access token '***' expired",
    "API key zebrazebra was refused": "API key *** was refused",
    "the passphrase is Zebra444": "the passphrase is ***",
    "with password Zebra444": "with password ***",
    "{'api_key': 'Zebra 444'}": "{'api_key': ***}",
    "password=Zebra": "password=***",
    "password  = Zebra": "password  = ***",
    "password\t:\t1.2.3": "password\t:\t***",
    "password=Ze:bra": "password=***",
    'assert password == "Zebra"': "assert password == ***",
    "user=me pass=Zebra": "user=me pass=***",
    "DB_PASS: Zebra": "DB_PASS: ***",
    "dbPass=Zebra": "dbPass=***",
    "UID=me;PWD=Zebra;": "UID=me;PWD=***;",
    "opts=secret=Zebra": "opts=secret=***",
    'os.environ["HF_TOKEN"] = "Zebra"': 'os.environ["HF_TOKEN"] = ***',
    "WANDB_API_KEY=12345678": "WANDB_API_KEY=***",
    "run --hf-token Zebra555 -v": "run --hf-token *** -v",
    "['--hf-token', 'Zebra555']": "['--hf-token', ***]",
    "password=ze,bra;user=me": "password=***;user=me",
    "password='ze\\'bra' was refused": "password=*** was refused",
    "password='ze bra": "password=***",
    "password: ze bra": "password: ***",
    "auth=HTTPBasicAuth('bob', 'ze)bra'), verify=True": "auth=***, verify=True",
    "sent HTTPDigestAuth('bob', 'zebra')": "sent HTTPDigestAuth***",
    "credentials={'id': 'bob', 'pin': ['zebra']} failed": "credentials=*** failed",
    "GH_PAT=zebra": "GH_PAT=***",
    "Invalid token: zebra4u was sent": "Invalid token: *** was sent",
    "url: /m.bin?sv=1&sig=zebra (Caused by X)": "url: /m.bin?*** (Caused by X)",
    "GET example.invalid/m?code=zebra": "GET example.invalid/m?***",
    "https://example.invalid/bot12:Zq7x9Kp2Lm4Vb8/": "https://example.invalid/***",
    "$ curl -u bob:zebra localhost": "$ curl -u bob:*** localhost",
    "Command '['mysql', '-pzebra', 'db']' returned 1": "Command '['mysql', '***', '***']' returned 1",
    "Command '['hf', 'login', 'zebra']' timed out": "Command '['hf', 'login', '***']' timed out",
    "Command '('sshpass', '-p', '1234', '/bin/ssh')' died": "Command '('sshpass', '-p', '***', '/bin/ssh')' died",
    "Command 'db --pin=zebra -H 'X: zebra' -v' returned 1": "Command 'db --pin=*** -H '***' -v' returned 1",
    "CompletedProcess(args=['sh', '-c', 'login zebra'])": "CompletedProcess(args=['sh', '-c', '***'])",
    "refused Zq7x9Kp2Lm4Vb8Nc.": "refused ***.",
    "refused 5f1c2a9e77aa4c0b9d110123456789ab": "refused ***",
    "hf_Zebra666abcdefghij": "***",
    "nvapi-Zebra777abcdefghij": "***",
    "id AKIAZEBRA0000EXAMPLE": "id ***",
    "id ASIAZEBRA0000EXAMPLE": "id ***",
    "-----BEGIN RSA PRIVATE KEY-----\nZebra+/=\n-----END": "-----BEGIN RSA PRIVATE KEY-----***-----END",
}
PREFIXES = (
    "gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glpat- sk- xoxb- pypi- npm_ gsk_ r8_ dckr_pat_ wandb_v1_ ya29. AIza eyJ"
)
SECRETS |= {f"{prefix}ZEBRA0000EXAMPLE": "***" for prefix in (*PREFIXES.split(), "ABIA", "ACCA")}
IDENTITIES = {
    "zebra@example.invalid": "***",
    "/home/zebra/data.bin": "/home/***/data.bin",
    r"C:\Users\Zebra\venv": r"C:\Users\***\venv",
    r"'C:\\Users\\Zebra\\venv'": r"'C:\\Users\\***\\venv'",
    "connect to 192.0.2.7:29500": "connect to ***:29500",
    "GPU-5f1c2a9e-77aa-4c0b-9d11-0123456789ab": "GPU-***",
}
HARMLESS = [
    "KeyError: 'weight'",
    "AuthenticationError: refused",
    "nvidia-curand-cu12 10.3.2.106 at /opt/secrets:/usr/lib/nvidia",
    "undefined symbol: _ZN5cudnn23create_kernel_cache_keyEv, version libcudnn_graph.so.9",
    "No module named 'hf_transfer_extras'",
    "hf_transfer-0.1.9-cp38-abi3-linux_x86_64.whl",
    "tokenizers>=0.22 is required, but found tokenizers==0.21.1.",
    "tiktoken==0.7.* google-auth==2.40.0rc1 secretstorage: 3.3.3 asttokens=2.4.1=pyhd8ed1ab_0 passlib==1.7.4",
    "pwdlib==0.2.1 tiktoken_ext: found",
    "tiktoken: Module Not Found",
    "tokenizer='Qwen/Qwen3-8B', max_tokens=4096, pad_token_id=0, use_auth_token=True, num_key_value_heads=8",
    "serve --max-num-batched-tokens 8192 --use-auth --port 80",
    "bypass=all in the backward pass: out of memory",
    "The API key is missing. Basic authentication failed. Token indices are too long.",
    "PWD=/work/project",
    "git+https://example.invalid:8443/team/repo@v1 http://localhost:4873/@scope/name",
    "Error generating tokens: libcudnn.so.8: cannot open shared object file",
    "could not read the secret: ImportError: no such name",
    "Failed to count tokens: Found no NVIDIA driver on your system.",
    "Command '['/usr/bin/gcc', '/tmp/a/main.c', '-O3', '-shared', '-lcuda', '-L/usr/lib', '-o', 'a.so']' returned 1",
    "Command '['python', '-m', 'pip', 'install', 'flash-attn', 'torch==2.5.1', '--no-deps']' returned 1",
    "Command '['ninja', '-v', '-j', '8']' returned 1. Command 'nvcc' not found",
    "https://example.invalid/v2.7.4/flash_attn-2.7.4+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl",
    "torch 2.5.0a0+872d972e41.nv24.08 from commit 5f1c2a9e77aa4c0b9d110123456789ab5f1c2a9e",
    "/nix/store/0c7jr5kxm1q8z3vw9d2b6fhy4snplga1-python3/lib Qwen2VLForConditionalGeneration T5ForSeq2SeqLM",
    "undefined symbol: _ZN3c104cuda9SetDeviceEi, cuTensorMapEncodeIm2col, __nvJitLinkAddData_12_1",
    *HARM["no secrets"],
    "region ASIA_PACIFIC_SOUTH_1",
]


@pytest.mark.parametrize(("text", "masked"), SECRETS.items())
def test_a_secret_is_masked_once(text, masked):
    assert mask_secrets(text) == masked
    assert mask_secrets(masked) == masked
    assert any(cue in text.lower() for cue in CUES) or re.search(OPAQUE_CUE, text)


@pytest.mark.parametrize(("text", "masked"), IDENTITIES.items())
def test_an_identity_is_masked_but_is_no_secret(text, masked):
    assert (mask_identities(text), mask_secrets(text)) == (masked, text)


@pytest.mark.parametrize("text", HARMLESS)
def test_a_look_alike_is_kept(text):
    assert mask_identities(mask_secrets(text)) == text


@pytest.mark.parametrize("line", HARM["leaks"])
def test_a_secret_without_a_telling_name_is_masked(line):
    assert HARM["secret"] not in mask_secrets(line)


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (string.ascii_letters + string.digits, 32),
        (string.ascii_letters + string.digits + "+/", 40),
        ("0123456789abcdef", 40),
    ],
    ids=["base62", "base64", "hexadecimal"],
)
def test_nearly_every_generated_token_is_masked_where_it_stands_alone(alphabet, length):
    chance = random.Random(17)
    tokens = ["".join(chance.choices(alphabet, k=length)) for _ in range(1000)]
    assert sum(token in mask_secrets(f"refused {token}") for token in tokens) <= 40


@pytest.mark.parametrize(
    "line",
    [
        "Command '['sh', '-c', '/bin/false -u bob -p {}']' returned non-zero exit status 1.",
        "Command '['sshpass -p {} ssh h']' returned non-zero exit status 127.",
        "Command 'MYPW={} ./run.sh' returned non-zero exit status 1.",
        "Command '[b'docker', b'login', None, b'-p', b'{}']' returned non-zero exit status 1.",
        "FileNotFoundError: [Errno 2] No such file or directory: 'sshpass -p {} ssh h'",
        "RuntimeError: Command failed: docker login -u bob -p {}",
        "Error running ['docker', 'login', '-p', '{}']",
        "auth=(user, '{}')",
        "credentials=Credentials(user='bob', pw='{}')",
        'password="""a {}"""',
        'password=f"a b {}"',
        'password: str = "{}"',
        "api_keys=['a', '{}']",
        'os.environ.setdefault("HF_TOKEN", "{}")',
        "<password>{}</password>",
        "PGPASS={}",
        "TOKENIZER_API_KEY={}",
        "connect failed bob:{}@db.internal:5432/x",
        "https://x.test/cb#access={}",
        "Failed to log in with password: {} was refused",
    ],
)
def test_a_secret_is_masked_up_to_its_closing_delimiter_in_any_spelling(line):
    text = line.format("Tr0ub4dor3x")
    assert "Tr0ub4dor3x" not in mask_secrets(text) + read_masked(text).lines[0]


@pytest.mark.parametrize(
    "line",
    [
        "Failed to get access token: module 'jax.core' has no attribute 'Shape'",
        "Failed to check password: /root/.triton/cuda_utils.so: undefined symbol: cuModuleGetFunction",
        "Error generating tokens: [WinError 1114] A dynamic link library (DLL) initialization routine failed.",
        r"error: command 'C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v12.1\bin\nvcc.exe' failed",
        "pytorch 2.5.1 cuda126_mkl_py312h30b5a27_300",
        "Command '['nvcc', 'arch=compute_120,code=sm_120', '-arch=sm_120']' returned non-zero exit status 1.",
    ],
)
def test_a_reason_a_path_and_a_target_are_kept(line):
    assert mask_secrets(line) == line
