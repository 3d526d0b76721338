import { randomUUID } from 'node:crypto';

/** A conversation as every wire format has it, one part at a time. */
export type Part = { is: 'user' | 'assistant' | 'result'; text: string } | { is: 'call' | 'image' };

/** Text as the input is for a free-form tool. All wires but Gemini's say `words` first, and make the calls `alongside` in the same reply. */
export type Call = { name: string; input: object | string; words?: string; alongside?: Call[] };
export type Move = { call?: Call; chunks: AsyncIterable<string> | string[] };

export interface Wire {
  path: RegExp;
  read(body): Part[];
  /** The reply's server-sent events. */
  reply(move: Move): AsyncIterable<object | string>;
}

const TOKENS = { input: 1000, output: 50 };
const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []));
const result = (output): Part => ({
  is: 'result',
  text: typeof output === 'string' ? output : JSON.stringify(output),
});

function said(role: string, block): Part[] {
  if (/image/.test(block.type) || block.inlineData) return [{ is: 'image' }];
  return block.text && (role === 'user' || role === 'assistant') ? [{ is: role, text: block.text }] : [];
}

const anthropicMessages: Wire = {
  path: /\/v1\/messages$/,
  read: ({ messages }) =>
    messages.flatMap(({ role, content }) =>
      blocksOf(content).flatMap((block) => {
        if (block.type === 'tool_use') return { is: 'call' };
        return block.type === 'tool_result' ? result(block.content) : said(role, block);
      }),
    ),
  async *reply({ call, chunks }) {
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
    const message = { id: newId('msg'), type: 'message', role: 'assistant', model: 'scripted', content: [] };
    const calls = call ? [call, ...(call.alongside ?? [])] : [];
    const said = call ? call.words && [call.words] : chunks;
    yield { type: 'message_start', message: { ...message, usage } };
    for (const [index, made] of [...(said ? [undefined] : []), ...calls].entries()) {
      const delta = (delta) => ({ type: 'content_block_delta', index, delta });
      const block = made
        ? { type: 'tool_use', id: newId('toolu'), name: made.name, input: {} }
        : { type: 'text', text: '' };
      yield { type: 'content_block_start', index, content_block: block };
      if (made) yield delta({ type: 'input_json_delta', partial_json: JSON.stringify(made.input) });
      else for await (const text of said) yield delta({ type: 'text_delta', text });
      yield { type: 'content_block_stop', index };
    }
    yield { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage };
    yield { type: 'message_stop' };
  },
};

const openAiResponses: Wire = {
  path: /\/responses$/,
  read: ({ input }) =>
    input.flatMap((item) => {
      if (/_call$/.test(item.type)) return { is: 'call' };
      if (/_call_output$/.test(item.type)) return result(item.output);
      return blocksOf(item.content).flatMap((block) => said(item.role, block));
    }),
  async *reply({ call, chunks }) {
    const id = newId('resp');
    yield { type: 'response.created', response: { id } };
    if (!call || call.words) {
      const item = { type: 'message', id: newId('msg'), role: 'assistant', content: [] };
      yield { type: 'response.output_item.added', item };
      let text = '';
      for await (const delta of call ? [call.words] : chunks) {
        text += delta;
        yield { type: 'response.output_text.delta', item_id: item.id, delta };
      }
      yield {
        type: 'response.output_item.done',
        item: { ...item, content: [{ type: 'output_text', text }] },
      };
    }
    for (const { name, input } of call ? [call, ...(call.alongside ?? [])] : []) {
      const item =
        typeof input === 'string'
          ? { type: 'custom_tool_call', input }
          : { type: 'function_call', arguments: JSON.stringify(input) };
      yield { type: 'response.output_item.done', item: { ...item, name, call_id: newId('call') } };
    }
    const { input, output } = TOKENS;
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    yield { type: 'response.completed', response: { id, usage } };
  },
};

const chatCompletions: Wire = {
  path: /\/chat\/completions$/,
  read: ({ messages }) =>
    messages.flatMap(({ role, content, tool_calls }) => {
      if (tool_calls?.length) return tool_calls.map(() => ({ is: 'call' }));
      return role === 'tool' ? result(content) : blocksOf(content).flatMap((block) => said(role, block));
    }),
  async *reply({ call, chunks }) {
    const delta = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
    if (call?.words) yield delta({ role: 'assistant', content: call.words });
    for (const [index, made] of (call ? [call, ...(call.alongside ?? [])] : []).entries()) {
      const called = { name: made.name, arguments: JSON.stringify(made.input) };
      const tool_calls = [{ index, id: newId('call'), type: 'function', function: called }];
      yield delta({ role: 'assistant', tool_calls });
    }
    for await (const content of chunks) yield delta({ role: 'assistant', content });
    const usage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output };
    yield { ...delta({}, call ? 'tool_calls' : 'stop'), usage };
    yield '[DONE]';
  },
};

const gemini: Wire = {
  path: /:streamGenerateContent$/,
  read: ({ contents }) =>
    contents.flatMap(({ role, parts }) =>
      parts.flatMap((part) => {
        if (part.functionCall) return { is: 'call' };
        if (part.functionResponse) return result(part.functionResponse.response);
        return said(role === 'model' ? 'assistant' : role, part);
      }),
    ),
  async *reply({ call, chunks }) {
    const candidate = (part, more = {}) => ({
      candidates: [{ content: { role: 'model', parts: [part] }, ...more }],
    });
    if (call) yield candidate({ functionCall: { name: call.name, args: call.input } });
    for await (const text of chunks) yield candidate({ text });
    const usageMetadata = { promptTokenCount: TOKENS.input, candidatesTokenCount: TOKENS.output };
    yield { ...candidate({ text: '' }, { finishReason: 'STOP' }), usageMetadata };
  },
};

export const wires = [anthropicMessages, openAiResponses, chatCompletions, gemini];
