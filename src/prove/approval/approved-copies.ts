import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePath, replaceFile } from '../../base/disk.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import { sourceHash } from './renderings.js';

/** Copies of approved sources, so that the next approval can show a diff and `enforce` can send them after a change. */
export class ApprovedCopies {
  private readonly folder: string;
  private readonly signedLockName: string;

  /** @param namespace Needed only for the last signed lock. Sources are shared by all manifests. */
  constructor(data: string, namespace = '') {
    this.folder = join(data, 'approved');
    this.signedLockName = `${sourceHash(namespace)}.lock`;
  }

  pathOf(sha256: string): string {
    return join(this.folder, sha256);
  }

  source(sha256: string): string | undefined {
    const text = this.read(sha256);
    return text !== undefined && sourceHash(text) === sha256 ? text : undefined;
  }

  /** A source that contains credentials is stored only with their values redacted. */
  redactedSource(sha256: string): string | undefined {
    return this.read(`${sha256}.redacted`);
  }

  lastSigned(): string | undefined {
    return this.read(this.signedLockName);
  }

  save(sources: Map<string, string>, signedLock: string | undefined): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const [sha256, source] of sources) {
      const path = this.pathOf(sha256);
      const redacted = redactCredentials(source);
      if (redacted !== source) {
        replaceFile(`${path}.redacted`, redacted, 0o600);
        removePath(path, { force: true });
      } else if (this.source(sha256) === undefined) replaceFile(path, source, 0o600);
    }
    if (signedLock !== undefined) replaceFile(join(this.folder, this.signedLockName), signedLock, 0o600);
  }

  /** Keeps a source that was approved elsewhere, unless it holds credentials. Reading checks the hash, so no flush is needed. */
  remember(sha256: string, source: string): void {
    if (redactCredentials(source) !== source) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    replaceFile(this.pathOf(sha256), source, 0o600, { flush: false });
  }

  private read(name: string): string | undefined {
    const path = join(this.folder, name);
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }
}
