import { getOrCreate } from '../../base/collections.js';
import type { Host } from '../host.js';

export interface ReadOnceHost extends Host {
  /** The text of each file that has been read, by its real path. */
  readonly texts: ReadonlyMap<string, string>;
}

/** A host that reads each file once, so that all its readers get the same text even while the file is edited. */
export function readOnce(host: Host): ReadOnceHost {
  const texts = new Map<string, string>();
  return { ...host, texts, read: (path) => getOrCreate(texts, path, () => host.read(path)) };
}
