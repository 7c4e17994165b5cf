// Small apps to start from, with things to say to them and results for their tools.

import {$} from "./dom.js";
import {write} from "./json.js";

const text = description => ({type: "string", description});
const tool = (name, description, required, properties) => ({name, description, parameters: {type: "object", required, properties}});

export const toolsText = tools => write(tools, {indent: "  ", width: 54});

export const EXAMPLES = [
  {
    title: "Weather and timers",
    system: "",
    tools: toolsText([
      tool("get_weather", "Get the weather forecast for a city.", ["city"], {
        city: text("The city"),
        day: {type: "string", format: "date"},
        unit: {enum: ["celsius", "fahrenheit"]},
      }),
      tool("set_timer", "Start a countdown timer.", ["seconds"], {seconds: {type: "integer"}}),
    ]),
    prompts: [
      "What's the weather in Oslo and Lisbon tomorrow, in celsius?",
      "What's the weather tomorrow?",
      "Set a timer for an hour and a half",
      "Tell me a joke",
    ],
    results: {get_weather: '{"sky": "light rain", "high": 9}', set_timer: '{"ok": true}'},
  },
  {
    title: "A shop: ids from results",
    system: "",
    tools: toolsText([
      tool("find_orders", "Find a customer's orders and their order ids.", ["email"], {email: text("The customer's email address")}),
      tool("track_order", "Get the delivery status of an order.", ["order_id"], {order_id: text("The order's id")}),
      tool("cancel_order", "Cancel an order.", ["order_id"], {order_id: text("The order's id")}),
    ]),
    prompts: ["Find the orders of ada@example.com", "Track order A-1042", "Don't cancel order A-1042"],
    results: {
      find_orders: '[{"order_id": "A-1042", "item": "desk lamp"}, {"order_id": "A-1077", "item": "kettle"}]',
      track_order: '{"status": "out for delivery"}',
      cancel_order: '{"ok": true}',
    },
  },
  {
    title: "A home: ids from the prompt",
    system: "Lights:\n- kitchen ceiling (id: L-17)\n- bedroom lamp (id: L-23)\n- porch light (id: L-31)",
    tools: toolsText([
      tool("switch_light", "Turn a light on or off.", ["light_id", "state"], {light_id: text("The light's id"), state: {enum: ["on", "off"]}}),
      tool("set_thermostat", "Set the target temperature.", ["celsius"], {celsius: {type: "number", minimum: 5, maximum: 30}}),
    ]),
    prompts: ["Turn off the porch light", "Set the thermostat to 68 fahrenheit", "Set the thermostat to 45 degrees"],
    results: {switch_light: '{"ok": true}', set_thermostat: '{"ok": true}'},
  },
];

/** Return the example whose tools are in the field, if any. */
export const currentExample = () => EXAMPLES.find(example => example.tools === $("tools").value);

export const sampleResult = name => currentExample()?.results[name] ?? "";
