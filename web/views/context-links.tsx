import type { ComponentChildren, JSX } from 'preact';
import { escapeControls } from '../format.js';
import { currentHrefWith, Link } from '../navigation.js';

export function fileHref(name: string, line?: number, finding?: string): string {
  return currentHrefWith({ file: name, line: line?.toString(), finding });
}

interface FileLinkProps {
  name: string;
  line?: number;
  /** The fingerprint of a finding, which the selection follows if an edit has moved it. */
  finding?: string;
  /** The link's text. The default is the name and the line. */
  children?: ComponentChildren;
}

/** A link that selects a file, or one of its lines, in the Context view. */
export function FileLink({ name, line, finding, children }: FileLinkProps): JSX.Element {
  return (
    <Link class={children ? undefined : 'path'} href={fileHref(name, line, finding)} data-selects-file={name}>
      {children ?? escapeControls(name) + (line ? `:${line}` : '')}
    </Link>
  );
}
