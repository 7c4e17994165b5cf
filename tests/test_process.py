"""What ELM does to the process and the machine around it."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from oracle import exchange, function, user

from elm import Selector

DECIDE = "import elm; selector = elm.Selector([{'name': 'ping'}]); first = selector.decide('ping')\n"
# Ends the process in place of an import that would start a library's telemetry.
GUARD = """
import os, sys
class Guard:
    switches = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
    def find_spec(self, name, *_):
        if name in self.switches:
            print(name, os.environ.get(self.switches[name]), flush=True)
            if STOP or os.environ.get(self.switches[name]) != "1":
                os._exit(0)
sys.meta_path.insert(0, Guard())
"""


def python(code, **environment):
    env = {k: v for k, v in os.environ.items() if not k.endswith("TELEMETRY") and not k.startswith("XDG_")}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=env | environment, capture_output=True, text=True, check=True, timeout=90).stdout


def test_a_decision_turns_telemetry_off_and_leaves_the_home_folder_empty(tmp_path):
    assert python("STOP = False" + GUARD + DECIDE, HOME=str(tmp_path)) == "onnxruntime 1\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("library", ["onnxruntime", "huggingface_hub"])
def test_training_turns_telemetry_off_before_any_of_its_modules_loads(library):
    if not find_spec(library):
        pytest.skip("needs the train extra")
    assert python(f"STOP = True{GUARD}import elm.training, {library}") == f"{library} 1\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_a_decision_decides_and_exits():
    code = """
import os, signal, sys
expected = elm.Selector([{'name': 'ping'}], judge=elm.EmbeddedJudge(threads=2)).decide('ping it').confidence
if not os.fork():
    signal.alarm(60)
    sys.exit(abs(selector.decide('ping it').confidence - expected) > 1e-3)
print(os.wait()[1])
"""
    assert python(DECIDE + code, OMP_NUM_THREADS="2") == "0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
@pytest.mark.parametrize("asked", ["0", "8"])
def test_a_process_held_to_one_core_gives_the_model_one_thread(asked):
    code = """
import os, elm, onnxruntime
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
def opened(path, options, providers):
    print(options.intra_op_num_threads, flush=True)
    os._exit(0)
onnxruntime.InferenceSession = opened
"""
    assert python(code + DECIDE, OMP_NUM_THREADS=asked, ORT_DISABLE_TELEMETRY="1") == "1\n"


def test_half_an_emoji_in_a_definition_or_a_result_is_no_error():
    half = "\ud83d"
    mood = {"enum": [f"glad {half}"], "description": half}
    tools = [function(f"ring{half}", ["who"], f"Ring {half} someone.", who="string", **{f"mood{half}": mood})]
    history = [user("Find Bo"), *exchange("find", {"who": half}, {"name": f"Bo {half}"}), user("Ring Bo")]
    assert list(Selector(tools).decide(history).tools) == [f"ring{half}"]
