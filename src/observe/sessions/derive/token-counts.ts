import { groupBy, partitionPoint, sumBy, uniqueBy } from '../../../base/collections.js';
import type { Tokenizer } from '../../../base/tokens/estimate.js';
import { tokenizerOf } from '../../../base/tokens/tokenizer.js';
import type { RecordMoments } from '../pointers/derive.js';
import type { Load, Session, SessionText } from '../session.js';
import type { TextAnalyser } from './text-info.js';

interface ModelRequest {
  agentId?: string;
  message: string;
  step: number;
  tokenizer: Tokenizer;
}

/** One agent's own requests, in order. Each block of a message is a record, but only the first is a request. */
function requestsIn(moments: RecordMoments): ModelRequest[] {
  const blocks = [...moments].flatMap(([record, { agentId, step, inherited }]) =>
    record.kind === 'request' && !inherited
      ? [{ agentId, step, message: record.message, tokenizer: tokenizerOf(record.model) }]
      : [],
  );
  return uniqueBy(blocks, ({ message }) => message);
}

/**
 * Counts each load and text with the tokenizer of the model that got it first. If later requests went to a model with
 * another tokenizer, it also gets a `cost`. Call this before the steps are renumbered.
 */
export function countTokensByModel(session: Session, agents: RecordMoments[], analyser: TextAnalyser): void {
  const byAgent = groupBy(agents.flatMap(requestsIn), ({ agentId }) => agentId);
  const count = (sent: Load | SessionText, tokensWith: (tokenizer: Tokenizer) => number): void => {
    const requests = byAgent.get(sent.agentId) ?? [];
    const first = partitionPoint(requests, ({ step }) => step < sent.step);
    const tokenizer = (requests[first] ?? requests.at(-1))?.tokenizer ?? tokenizerOf(session.model);
    sent.tokens = tokensWith(tokenizer);
    if (tokenizer === 'v3') sent.tokenizer = tokenizer;
    const carriers = requests.slice(first, first + sent.requests);
    if (carriers.every((each) => each.tokenizer === tokenizer)) return;
    const byTokenizer = [...groupBy(carriers, (each) => each.tokenizer)];
    sent.cost = sumBy(byTokenizer, ([each, { length }]) => tokensWith(each) * length);
  };
  for (const load of session.loads) {
    const { sha256, sourceSha256, crlfTokens } = load;
    if (sha256) count(load, (tokenizer) => crlfTokens?.[tokenizer] ?? analyser.tokens(sha256, tokenizer));
    else if (sourceSha256) count(load, (tokenizer) => analyser.tokensOfSource(sourceSha256, tokenizer));
    if (crlfTokens) load.crlfTokens = undefined;
  }
  for (const text of session.texts) {
    const { tokens, tokensV3 = tokens } = text;
    count(text, (tokenizer) => (tokenizer === 'v3' ? tokensV3 : tokens));
    text.tokensV3 = undefined;
  }
}
