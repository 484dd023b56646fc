import { totalTokens } from '../../loader/model.js';
import type { LoadedFile } from '../../loader/types.js';
import type { Governing, Why } from '../../loader/why.js';
import { type Cell, heaviest, paragraph, type Screen, sections, table } from '../terminal/layout.js';
import { about, counted, number } from '../terminal/text.js';
import { heading, nameOf } from './tree.js';
import { awaited, NO_TRIGGER } from './triggers.js';

function origin({ kind, scope, reason, globs }: LoadedFile): string {
  if (kind === 'auto-memory') return 'the index of auto memory';
  const whose = scope === 'Managed' ? 'managed' : scope.toLowerCase();
  if (kind === 'rule') return `a ${whose} rule ${globs ? 'with' : 'without'} paths`;
  if (scope === 'Managed' || scope === 'User') return `the ${whose} instructions`;
  return reason === 'session_start' ? 'found at launch' : 'in a subfolder';
}

function chainSection({ chain }: Why, screen: Screen): string[] {
  const rows = chain.map((file, depth): (Cell | string)[] => [
    { lead: depth ? `  ${'   '.repeat(depth - 1)}└─ ` : '  ', text: nameOf(screen, file) },
    { text: depth ? `imported on line ${file.line}` : origin(file), style: 'dim' },
    about(file.tokens),
  ]);
  return table(screen, [{ shrink: 'middle' }, { shrink: 'end', from: 60, wraps: true }, { align: 'right' }], rows);
}

function governingSection({ governedBy, tokens, none, path, exists }: Why, screen: Screen): string[] {
  const cause = ({ because, base = '', pattern, parent }: Governing): string => {
    const folder = screen.show(base);
    if (because === 'pattern') return `${pattern}${folder === '.' ? '' : ` in ${folder}/`}`;
    return because === 'folder' ? `folder ${folder}/` : parent ? `import in ${screen.show(parent)}` : 'launch';
  };
  const rowsOf = (files: Governing[]): (Cell | string)[][] =>
    files.map((file) => [{ lead: '  ', text: nameOf(screen, file) }, cause(file), number(file.tokens)]);
  const lazy = governedBy.filter(({ because }) => because !== 'launch');
  const [launched, rest] = heaviest(
    screen,
    governedBy.filter(({ because }) => because === 'launch'),
    6,
    (file) => file.tokens,
  );
  const more: Cell = { lead: '  ', text: `… ${counted(rest.length, 'smaller file')} (--all)`, style: 'dim' };
  const rows = [
    ...(launched.length ? [heading('Always', 'because of', '~tokens'), ...rowsOf(launched)] : []),
    ...(rest.length ? [[more, 'launch', number(totalTokens(rest))]] : []),
    ...(lazy.length
      ? [heading('Once it is read', ...(launched.length ? [] : ['because of', '~tokens'])), ...rowsOf(lazy)]
      : []),
  ];
  const subject = `${screen.show(path)}${exists ? '' : ', which does not exist yet,'}`;
  const adds = none ? `A Read of it adds nothing: ${NO_TRIGGER[none]}.` : `A Read of it adds ${about(tokens.added)}.`;
  return sections(
    paragraph(screen, `${subject} is governed by ${counted(governedBy.length, 'instruction file')}.`, 0, 'bold'),
    table(screen, [{ shrink: 'middle' }, { shrink: 'end', from: 60, wraps: true }, { align: 'right' }], rows),
    paragraph(screen, `The launch costs ${about(tokens.launch)} tokens. ${adds}`),
  );
}

export function whyView(why: Why, screen: Screen): string[] {
  const { status, waiting, skipped, advice, chain, governedBy } = why;
  if (status === 'ordinary') return governingSection(why, screen);
  const name = screen.show(why.path);
  const when =
    waiting &&
    `when a file ${waiting.scoped ? 'matching' : 'in'} ${awaited(screen, waiting)} is read, written or edited`;
  const verdict = status === 'loaded' ? 'loads at launch' : when ? `loads ${when}` : 'does not load';
  const example = waiting?.example ? `, such as ${screen.show(waiting.example)}` : '';
  const cut = (status === 'loaded' || waiting) && chain.at(-1)?.cut;
  const reasons = [...skipped, ...(advice ? [{ ...advice, parent: undefined, line: undefined }] : [])];
  return sections(
    paragraph(screen, `${name} ${verdict}.`, 0, 'bold'),
    chainSection(why, screen),
    waiting ? paragraph(screen, `${counted(waiting.matches, 'file')} of the project would bring it${example}.`) : [],
    cut
      ? paragraph(
          screen,
          `It is cut at line ${cut.line}, past ${number(cut.limit)} ${cut.unit}: ~${number(cut.lostTokens)} tokens never arrive.`,
          0,
          'yellow',
        )
      : [],
    ...reasons.map(({ explanation, remedy, parent, line }) => [
      ...paragraph(screen, `${parent ? `${screen.show(parent)}:${line}: ` : ''}${explanation}`, 0, 'yellow'),
      ...paragraph(screen, remedy),
    ]),
    // Source code that an import failed to bring is still an ordinary file to the model.
    why.exists && !/\.md$/i.test(why.path) && governedBy.length > 0 ? governingSection(why, screen) : [],
  );
}
