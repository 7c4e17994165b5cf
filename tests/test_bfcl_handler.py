"""The BFCL handler and its conversions, against the runner's own code where there is some."""

import ast
import copy
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import read_tools

from elm import Call, Decision
from elm.bench._dataset import load
from elm.bench._turns import history
from elm.handlers.bfcl import MAX_STEPS, call_string, to_calls, to_tools

QUICK = settings(derandomize=True, deadline=None, max_examples=60)
AWKWARD = "it's \"x\"'), __import__('os').system('false'), ('\n\\ 🙂"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """The runner's utilities, imported under a scratch project root."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BFCL_PROJECT_ROOT", str(tmp_path_factory.mktemp("bfcl")))
        return pytest.importorskip("bfcl_eval.utils")


def function(name="f", **properties):
    described = {key: {"description": "Some value.", **schema} for key, schema in properties.items()}
    return {"name": name, "description": "Does it.", "parameters": {"type": "dict", "properties": described}}


def offered(runner, category, schema):
    entries = [{"id": f"{category}_0", "function": [function(x=copy.deepcopy(schema))]}]
    return runner.add_language_specific_hint_to_function_doc(entries)[0]["function"]


def calling(name, **arguments):
    return Decision("call", 0.5, (Call(name, arguments),))


def written(functions, value):
    return to_calls(calling("f", x=value), functions)[0]["f"]["x"]


def test_the_conversions_do_not_import_the_runner():
    code = "import sys, elm.handlers.bfcl; sys.exit('bfcl_eval' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("category", ["simple_python", "simple_java", "simple_javascript"])
def test_the_runners_prose_is_removed(runner, category):
    (tool,) = to_tools(offered(runner, category, {"type": "any"}))
    assert tool["description"] == "Does it."
    assert tool["parameters"]["properties"]["x"]["description"] == "Some value."


@pytest.mark.parametrize("category", ["simple_java", "simple_javascript"])
def test_reports_see_the_tools_that_the_handler_saw(runner, category):
    handed = {entry["id"]: entry["function"] for entry in runner.load_dataset_entry(category)}
    assert all(item.tools == to_tools(handed[item.id]) for item in load(category, "dev"))


def test_a_collection_takes_a_literal_or_a_name_but_no_other_text(runner):
    (tool,) = read_tools(to_tools(offered(runner, "simple_java", {"type": "Array", "items": {"type": "long"}})))
    valid = [value for value in ([7], "Limits.MAX_SIZE", "7", "the limit", 1.5) if not tool.problems({"x": value})]
    assert valid == [[7], "Limits.MAX_SIZE"]


def test_a_javascript_objects_fields_come_back(runner):
    fields = {"retry": {"type": "Boolean"}, "tags": {"type": "array", "items": {"type": "String"}}}
    (tool,) = read_tools(to_tools(offered(runner, "simple_javascript", {"type": "dict", "properties": fields})))
    assert not tool.problems({"x": {"retry": True, "tags": ["a"]}})
    assert tool.problems({"x": {"tags": [1]}})


def listing(kind, element):
    return {"type": kind, "items": {"type": element}}


@pytest.mark.parametrize(
    ("category", "schema", "value", "text"),
    [
        ("simple_java", {"type": "long"}, 42, "42L"),
        ("simple_java", {"type": "float"}, 0.5, "0.5f"),
        ("simple_java", {"type": "boolean"}, True, "true"),
        ("simple_java", {"type": "integer"}, "Mode.FAST", "Mode.FAST"),
        ("simple_java", listing("Array", "integer"), [1, 2], "new int[]{1, 2}"),
        ("simple_java", listing("ArrayList", "String"), ["a"], 'new ArrayList<>(Arrays.asList("a"))'),
        ("simple_java", {"type": "HashMap"}, {"n": 1}, 'new HashMap<String, Object>() {{ put("n", 1); }}'),
        ("simple_javascript", {"type": "Bigint"}, 9, "9n"),
        ("simple_javascript", {"type": "float"}, 1e-7, "0.0000001"),
        ("simple_javascript", {"type": "dict"}, {"on": False}, '{"on": false}'),
    ],
)
def test_values_are_written_as_source_text(runner, category, schema, value, text):
    assert written(offered(runner, category, schema), value) == text


WORDS = st.from_regex(r"[a-z]{1,3}_[A-Z]{1,3}", fullmatch=True)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
MAPS = st.dictionaries(WORDS, WORDS | st.integers() | st.booleans(), max_size=3)
JAVA = {"integer": st.integers(), "long": st.integers(), "float": NUMBERS, "double": NUMBERS, "boolean": st.booleans()}
JAVASCRIPT = {"integer": st.integers(), "Bigint": st.integers(), "float": NUMBERS, "Boolean": st.booleans()}


@pytest.mark.parametrize("language", ["java", "javascript"])
@QUICK
@given(data=st.data())
def test_the_runner_reads_back_the_value_that_was_written(runner, language, data):
    from bfcl_eval.eval_checker.ast_eval.type_convertor.java_type_converter import java_type_converter
    from bfcl_eval.eval_checker.ast_eval.type_convertor.js_type_converter import js_type_converter

    scalars, lists, mapping, read = {
        "java": (JAVA, ("Array", "ArrayList"), "HashMap", java_type_converter),
        "javascript": (JAVASCRIPT, ("array",), "dict", js_type_converter),
    }[language]
    scalars = scalars | {"String": WORDS, "any": WORDS}
    shapes = [({"type": kind}, values) for kind, values in (*scalars.items(), (mapping, MAPS))]
    shapes += [(listing(kind, of), st.lists(values, max_size=3)) for kind in lists for of, values in scalars.items()]
    schema, values = data.draw(st.sampled_from(shapes))
    value = data.draw(values)
    text = written(offered(runner, f"simple_{language}", schema), value)
    assert read(text, schema["type"], schema.get("items", {}).get("type")) == value


def test_python_numbers_get_their_declared_type():
    assert repr(written([function(x=listing("array", "float"))], [1, 2.5])) == "[1.0, 2.5]"
    assert repr(written([function(x={"type": "integer"})], 3.0)) == "3"


@pytest.mark.parametrize(
    "decision",
    [
        Decision("none", 1),
        Decision("missing", 1, tool="f", missing=("x",)),
        Decision("unsure", 0, guess=(Call("f", {}),)),
    ],
)
def test_only_the_outcome_call_makes_calls(decision):
    assert to_calls(decision, [function()]) == []


@pytest.mark.parametrize("decision", [calling("g"), calling("f", y=1)])
def test_a_name_that_was_not_offered_is_an_error(decision):
    with pytest.raises(ValueError, match="not offered"):
        to_calls(decision, [function(x={"type": "string"})])


@QUICK
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | NUMBERS | st.text() | st.just(AWKWARD),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
        max_leaves=6,
    )
)
def test_a_call_string_holds_one_call_and_literals_only(value):
    node = ast.parse(call_string({"f": {"x": value}}), mode="eval").body
    assert (node.func.id, node.args, [(k.arg, ast.literal_eval(k.value)) for k in node.keywords]) == (
        "f",
        [],
        [("x", value)],
    )


@pytest.mark.parametrize("call", [{"os.system": {}}, {"f": {"x=g(), y": 1}}, {"f": {"x": float("inf")}}])
def test_what_cannot_be_written_safely_is_an_error(call):
    with pytest.raises(ValueError):
        call_string(call)


def converse(name, script, questions, functions, **hidden):
    """Run a multi-turn entry on the runner's simulated file system, and return what `script` was shown too."""
    from elm.handlers._bfcl_handler import ElmHandler

    shown = []

    def decide(tools, messages):
        shown.append(([tool["name"] for tool in tools], messages))
        return script(messages), 0.01

    handler = ElmHandler(model_name="test", temperature=0, registry_name="test", is_fc_model=True, decide=decide)
    turns = [[{"role": "user", "content": text}] if text else [] for text in questions]
    entry = {"id": f"multi_turn_{name}_0", "question": turns, "function": functions, **hidden}
    return *handler.inference(entry | {"involved_classes": ["GorillaFileSystem"]}, False, True), shown


ECHO = function("echo", content={"type": "string"})


def test_awkward_text_survives_the_runners_eval_and_comes_back_as_history(runner):
    def script(messages):
        return calling("echo", content=AWKWARD) if messages[-1]["role"] == "user" else Decision("none", 0.9)

    result, metadata, shown = converse("echo", script, ["say it"], [ECHO])
    assert result == [[[{"echo": {"content": AWKWARD}}], []]]
    _, assistant, reply = shown[-1][1]
    (call,) = assistant["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"content": AWKWARD}
    assert (reply["tool_call_id"], json.loads(reply["content"])) == (call["id"], {"terminal_output": AWKWARD})
    assert [trace["outcome"] for trace in metadata["reasoning_content"][0]] == ["call", "none"]


def test_a_report_rebuilds_the_history_that_elm_saw(runner):
    def script(messages):
        return calling("echo", content=str(len(messages))) if len(messages) % 5 < 3 else Decision("none", 0.9)

    result, metadata, shown = converse("history", script, ["one", "two", "three"], [ECHO])
    assert sum(message["role"] == "tool" for message in shown[-1][1]) > 1
    assert history(None, {"result": result, **metadata}, 3, traced=True) == shown[-1][1]


def test_every_turn_ends_within_the_step_limit(runner):
    result, _, _ = converse("loop", lambda _: calling("echo", content="again"), ["one", "two"], [ECHO])
    assert [sum(map(bool, steps)) for steps in result] == [MAX_STEPS, MAX_STEPS]


def test_withheld_functions_later_turns_and_hidden_fields_are_not_shown(runner):
    hidden = {"missed_function": {"1": [ECHO]}, "path": ["hidden"], "initial_config": {"hidden": {}}}
    _, _, shown = converse("hide", lambda _: Decision("none", 1), ["first", "", "last"], [function("pwd")], **hidden)
    assert [tools for tools, _ in shown] == [["pwd"], ["pwd", "echo"], ["pwd", "echo"]]
    assert shown[0][1] == [{"role": "user", "content": "first"}]
    assert "hidden" not in repr(shown)


def test_an_unwritable_call_crashes_and_is_not_taken_for_the_end_of_a_turn(runner):
    with pytest.raises(ValueError, match="Python name"):
        converse("name", lambda _: calling("a-b"), ["go"], [function("a-b")])
