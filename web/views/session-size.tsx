import type { JSX } from 'preact';
import { SIZE_NOTES, type SizeNote } from '../../src/observe/sessions/size-notes.js';
import { formatEstimate } from '../format.js';

/** The size of a text as it was sent, with each reason why another view can show another. */
export function SentSize({
  tokens,
  notes = [],
  today,
}: {
  tokens: number;
  notes?: SizeNote[];
  today?: number;
}): JSX.Element {
  const remarks: string[] = notes.map((note) => SIZE_NOTES[note]);
  if (today !== undefined) remarks.push(`${formatEstimate(today)} predicted today`);
  return (
    <>
      {formatEstimate(tokens)}
      {remarks.length > 0 && <small class="size-note quiet"> {remarks.join('; ')}</small>}
    </>
  );
}
