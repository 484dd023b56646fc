import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePath, replaceFile } from '../../base/disk.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import { sourceHash } from './renderings.js';

/** Copies of the sources that were approved on this machine, so that the next approval can show a diff. */
export class ApprovedCopies {
  private readonly folder: string;
  private readonly signedLockName: string;

  constructor(data: string, namespace: string) {
    this.folder = join(data, 'approved');
    this.signedLockName = `${sourceHash(namespace)}.lock`;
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
      const path = join(this.folder, sha256);
      const redacted = redactCredentials(source);
      if (redacted !== source) {
        replaceFile(`${path}.redacted`, redacted, 0o600);
        removePath(path, { force: true });
      } else if (this.source(sha256) === undefined) replaceFile(path, source, 0o600);
    }
    if (signedLock !== undefined) replaceFile(join(this.folder, this.signedLockName), signedLock, 0o600);
  }

  private read(name: string): string | undefined {
    const path = join(this.folder, name);
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }
}
