import { readJournal } from '../sessions/control-journal.js';
import { deriveSession } from '../sessions/derive/session.js';
import type { HookCall } from '../sessions/hook-call.js';
import type { Observation, TextInfo } from '../sessions/observation.js';
import type { Session } from '../sessions/session.js';
import { createContextExtractor } from '../sessions/transcripts/context/extract.js';
import { transcriptOfAgent } from '../sessions/transcripts/find.js';
import { readTranscript } from '../sessions/transcripts/read.js';

/** The journal has no texts, so the size of a signed text that the transcript lacks comes from the gate's record. */
function withSentSizes(observation: Observation): Observation {
  if (observation.kind !== 'gate') return observation;
  const textInfo = observation.files.flatMap(({ sentSha256, sentSize }): TextInfo[] =>
    sentSha256 && sentSize ? [{ sha256: sentSha256, ...sentSize }] : [],
  );
  return { ...observation, textInfo };
}

/** Derives a running session from its main agent's transcript and its journal, without opening the ledger. */
export function deriveLiveSession(call: HookCall): Session {
  const observations = readJournal(call).map(withSentSizes);
  const texts = new Map<string, string>();
  const transcript = transcriptOfAgent(call.transcriptPath, undefined);
  const batches = transcript ? readTranscript(transcript, undefined, call.home, createContextExtractor()) : [];
  for (const { items } of batches)
    for (const item of items) {
      observations.push(item.observation);
      for (const [sha256, text] of Object.entries(item.texts ?? {})) texts.set(sha256, text);
    }
  return deriveSession(call.session, observations, (sha256) => texts.get(sha256));
}
