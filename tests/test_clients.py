"""Real client libraries, with only their base URL changed, in front of a scripted model."""

import asyncio
import json

import openai
import pytest
import remote_support
from loopback_model import PROSE, model
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter
from serving import ScriptedJudge, serving

from elm.handlers.server import Gateway

ASKED = "weather in Oslo"
JUDGE = ScriptedJudge({ASKED: [("weather", {"city": "Oslo"})]})
TOOLS = [{"type": "function", **remote_support.function("weather", ["city"], city={"type": "string"})}]


@pytest.fixture(scope="module")
def servers():
    with (
        remote_support.serving(model()) as upstream,
        serving(JUDGE, gateway=Gateway(f"{upstream.url}/v1", budget=30)) as url,
    ):
        yield f"{url}/v1", upstream


@pytest.fixture(scope="module")
def loop():
    """The libraries keep their connections, which belong to one event loop."""
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def app(servers, monkeypatch):
    """Gives a tool, and checks that ELM called it and that the model alone wrote the reply."""
    url, upstream = servers
    settings = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused", "LANGSMITH_TRACING": "false"}
    for name, value in (settings | {"OPENAI_AGENTS_DISABLE_TRACING": "1", "PYDANTIC_AI_NO_BANNER": "1"}).items():
        monkeypatch.setenv(name, value)
    upstream.bodies.clear()
    cities = []

    def weather(city: str) -> str:
        """Get the weather."""
        cities.append(city)
        return "18 degrees"

    yield weather
    assert cities == ["Oslo"]
    (body,) = upstream.bodies
    assert ASKED in str(body) and "18 degrees" in str(body)


def result(response, tool):
    (call,) = response.output
    return {"type": "function_call_output", "call_id": call.call_id, "output": tool(**json.loads(call.arguments))}


@pytest.mark.parametrize("chaining", ["history", "previous", "reference"])
def test_openai_responses(app, chaining):
    client, asked = openai.OpenAI(), {"role": "user", "content": ASKED}
    with client.responses.stream(model="big", input=[asked], tools=TOOLS) as stream:
        first = stream.get_final_response()
    before = {
        "history": [asked, first.output[0].model_dump(exclude={"parsed_arguments"}, exclude_none=True)],
        "reference": [asked, {"type": "item_reference", "id": first.output[0].id}],
    }
    chain = {"previous_response_id": first.id} if chaining == "previous" else {}
    items = [*before.get(chaining, ()), result(first, app)]
    assert client.responses.create(model="big", input=items, tools=TOOLS, **chain).output_text == PROSE


@pytest.mark.parametrize("options", [{}, {"auto_previous_response_id": True}])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_openai_agents(app, loop, options, is_streamed):
    import agents

    agents.set_tracing_disabled(True)
    agent = agents.Agent(name="Helper", instructions="Be brief.", tools=[agents.function_tool(app)])

    async def main():
        if not is_streamed:
            return await agents.Runner.run(agent, ASKED, **options)
        run = agents.Runner.run_streamed(agent, ASKED, **options)
        assert [event async for event in run.stream_events()]
        return run

    assert loop.run(main()).final_output == PROSE


@pytest.mark.parametrize("name", ["openai:big", "openai-chat:big"])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_pydantic_ai(app, loop, name, is_streamed):
    from pydantic_ai import Agent

    async def main():
        agent = Agent(name, tools=[app])
        if not is_streamed:
            return (await agent.run(ASKED)).output
        async with agent.run_stream(ASKED) as run:
            return await run.get_output()

    assert loop.run(main()) == PROSE


@pytest.mark.parametrize("options", [{}, {"use_responses_api": True}, {"use_previous_response_id": True}])
def test_langchain(app, options):
    from langchain_core.messages import HumanMessage, ToolMessage
    from langchain_openai import ChatOpenAI

    llm = ChatOpenAI(model="big", **options).bind_tools([app])
    first, *rest = llm.stream(ASKED)
    reply = sum(rest, first)
    results = [ToolMessage(app(**call["args"]), tool_call_id=call["id"]) for call in reply.tool_calls]
    assert llm.invoke([HumanMessage(ASKED), reply, *results]).text == PROSE


def test_responses_without_an_upstream():
    with serving(JUDGE) as url, openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        first = client.responses.create(model="elm", input=ASKED, tools=TOOLS)
        assert Response.model_validate(first.to_dict()).output[0].arguments == '{"city": "Oslo"}'
        assert client.responses.retrieve(first.id).output == first.output
        after = {"model": "elm", "input": [result(first, lambda city: "sun")], "previous_response_id": first.id}
        events = list(client.responses.create(**after, tools=TOOLS, stream=True))
        assert all(TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict()) for event in events)
        assert events[-1].response.output_text == "No tool call is needed."
        client.responses.delete(first.id)
        with pytest.raises(openai.BadRequestError, match="previous_response_id"):
            client.responses.create(**after)
        with pytest.raises(openai.NotFoundError):
            client.responses.retrieve(client.responses.create(model="elm", input=ASKED, store=False).id)
