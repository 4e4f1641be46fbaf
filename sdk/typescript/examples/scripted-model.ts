import { MockLanguageModelV3 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** A model that makes these tool calls, one a step, and then says "Done." */
export function scriptedModel(calls: readonly (readonly [tool: string, input: object])[]): MockLanguageModelV3 {
  let step = 0;
  return new MockLanguageModelV3({
    async doGenerate() {
      const call = calls[step++];
      return {
        content: [call ? { type: "tool-call", toolCallId: `call-${step}`, toolName: call[0], input: JSON.stringify(call[1]) } : { type: "text", text: "Done." }],
        finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
