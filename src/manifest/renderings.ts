import { hash } from 'node:crypto';
import { renderingsOf } from '../loader/delivery.js';
import { parseDocument } from '../loader/text/document.js';
import { sealed } from '../loader/text/sealed.js';
import { CLIENTS } from '../loader/versions.js';

/** As the ledger hashes a file on disk. */
export function sourceHash(source: string): string {
  return hash('sha256', source.replaceAll('\r\n', '\n').toWellFormed());
}

/** As the ledger hashes a delivered text. */
export function textHash(text: string): string {
  return sourceHash(text.trim());
}

/** Whether a client, a model or briefed delivers this source, from `path`, as the text with this hash. */
export function rendersAs(source: string, path: string, sha256: string): boolean {
  // A checkout's line ends move the place of a cut, and change what an older client makes of frontmatter.
  return [source, source.replaceAll('\n', '\r\n')].some((file) =>
    CLIENTS.some((client) => {
      const { text, frontmatter } = parseDocument(file, client);
      const texts = [
        file,
        sealed(text),
        sealed(file.slice(frontmatter?.end ?? 0)),
        ...renderingsOf(client, path, text),
      ];
      return texts.some((each) => textHash(each) === sha256);
    }),
  );
}
