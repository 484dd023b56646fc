import type { Load } from './session.js';

/** The reasons why a load's size can differ from the size that is predicted for its file, although the file is unchanged. */
export const SIZE_NOTES = {
  'older-tokenizer': 'counted with the older tokenizer',
  'as-written': 'sent as written, with frontmatter and comments',
  'on-disk': 'counted from the file on disk',
  signed: 'the signed version',
} as const;

export type SizeNote = keyof typeof SIZE_NOTES;

type SizedText = Partial<Pick<Load, 'tokenizer' | 'raw' | 'replaced' | 'sha256' | 'sourceSha256'>>;

export function sizeNotesOf({ tokenizer, raw, replaced, sha256, sourceSha256 }: SizedText): SizeNote[] {
  const applies: Record<SizeNote, boolean> = {
    'older-tokenizer': tokenizer === 'v3',
    'as-written': Boolean(raw),
    'on-disk': !sha256 && Boolean(sourceSha256),
    signed: Boolean(replaced),
  };
  return (Object.keys(SIZE_NOTES) as SizeNote[]).filter((note) => applies[note]);
}
