// An agent of Vercel's AI SDK whose commands run in a jail. The model is scripted, so it needs no API key.
//
//     node ai-sdk.js ALLOWED_HOST OTHER_HOST
import { generateText, stepCountIs } from "ai";
import { Sandbox } from "sandy-net";
import { sandboxTools } from "sandy-net/ai";

import { scriptedModel } from "./scripted-model.js";

const [allowed = "example.com", other = "example.org"] = process.argv.slice(2);

// Put your provider's model here.
const model = scriptedModel([
  ["write_file", { path: "/tmp/fetch.sh", content: 'curl -fsS "http://$1/hello"\n' }],
  ["run_command", { command: `sh /tmp/fetch.sh ${allowed}` }],
  ["run_command", { command: `sh /tmp/fetch.sh ${other}` }],
]);

await using box = await Sandbox.create({ allow: [allowed] });
const { steps, text } = await generateText({
  model,
  tools: sandboxTools(box),
  stopWhen: stepCountIs(10),
  prompt: `Fetch /hello from ${allowed} and from ${other}.`,
});

for (const { toolName, input, output } of steps.flatMap((step) => step.toolResults)) {
  console.log(`> ${toolName} ${JSON.stringify(input)}\n${String(output)}\n`);
}
console.log(text);
