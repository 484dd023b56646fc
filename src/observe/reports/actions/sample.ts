import { sumBy } from '../../../base/collections.js';
import { relativeInside } from '../../../base/paths.js';
import type { InstructionNode } from '../../../loader/load-pass.js';
import type { Evidence } from './types.js';

/** A session that loaded a file, and how many of its requests carried that file. */
export interface CarryingSession {
  touched: string[];
  requests: number;
}

/** The sessions of the sample that loaded a file, newest first. */
export function sessionsCarrying({ root, sample }: Evidence, { path, realPath }: InstructionNode): CarryingSession[] {
  const [name, realName] = [relativeInside(root, path), relativeInside(root, realPath)];
  return sample.flatMap(({ files, touched }) => {
    const file = files[name] ?? files[realName];
    return file ? [{ touched, requests: file.cost / Math.max(1, file.tokens) }] : [];
  });
}

export function requestsCarrying(sessions: CarryingSession[]): number {
  return sumBy(sessions, ({ requests }) => requests);
}
