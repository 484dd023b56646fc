import './context-file.css';
import { Fragment, type JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { groupBy } from '../../src/base/collections.js';
import { revealHiddenText } from '../../src/loader/text/hidden.js';
import type { ContextFile, ContextOverview } from '../../src/server/api/context-overview.js';
import type { SelectedText } from '../../src/server/api/context-selection.js';
import type { ComparedLine, TextComparison } from '../../src/server/api/context-texts.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatEstimate, formatNumber } from '../format.js';
import { currentHrefWith, followLink } from '../navigation.js';
import { isRestoringScroll } from '../scroll.js';
import { FindingNote } from './context-findings.js';
import { returnFocus, revealSelection } from './context-focus.js';
import { FileLink } from './context-links.js';

function FileSummary({ tokens, awaits, parent, line, cut, name }: ContextFile): JSX.Element {
  return (
    <p class="quiet">
      {formatEstimate(tokens)} tokens, loaded {awaits ? `for ${escapeControls(awaits)}` : 'at launch'}.{' '}
      {parent && (
        <>
          Imported by <FileLink name={parent} line={line} />.{' '}
        </>
      )}
      {cut && (
        <span class="problem">
          It is cut at{' '}
          <FileLink name={name} line={cut.line}>
            line {cut.line}
          </FileLink>
          , past {formatNumber(cut.limit)} {cut.unit}: {formatEstimate(cut.lostTokens)} tokens never reach the model.
        </span>
      )}
    </p>
  );
}

/** When consecutive lines have the same fate, only the first gets a label. */
function ComparisonRow({
  row,
  above,
  isCurrent,
  isCompared,
}: {
  row: ComparedLine;
  above?: ComparedLine;
  isCurrent: boolean;
  isCompared: boolean;
}): JSX.Element {
  const { line, written = '', delivered, fate } = row;
  const isLost = fate !== undefined && delivered === undefined;
  return (
    <tr class={fate} aria-current={isCurrent || undefined}>
      <td>{line}</td>
      <td>{isLost ? <del>{revealHiddenText(written)}</del> : revealHiddenText(written)}</td>
      {isCompared && (
        <td class="delivered">
          {revealHiddenText(delivered ?? '')}
          {fate && fate !== above?.fate && (
            <em>{fate === 'frontmatter' || fate === 'comment' ? `${fate}, dropped` : fate}</em>
          )}
        </td>
      )}
    </tr>
  );
}

function TextTable({ selected, texts }: { selected: SelectedText; texts: TextComparison }): JSX.Element {
  const { name, line, findings, loadsAs } = selected;
  const { rows, from, to, lines } = texts;
  const isCompared = loadsAs !== undefined;
  const currentLine = line && Math.min(line, lines);
  const findingsByLine = groupBy(findings, (finding) => Math.min(finding.line, lines));
  return (
    <>
      <ScrollBox label={isCompared ? 'The text as written and as delivered' : 'The text as written'}>
        <table class="context-texts">
          <thead>
            <tr>
              <th>Line</th>
              <th>As written</th>
              {isCompared && <th class="delivered">As delivered</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <Fragment key={row.line ?? `added ${index}`}>
                <ComparisonRow
                  row={row}
                  above={rows[index - 1]}
                  isCurrent={row.line !== undefined && row.line === currentLine}
                  isCompared={isCompared}
                />
                {findingsByLine.get(row.line ?? 0)?.map((finding) => (
                  <tr key={finding.fingerprint} class="found">
                    <td colSpan={isCompared ? 3 : 2}>
                      <FindingNote finding={finding} isInline />
                    </td>
                  </tr>
                ))}
              </Fragment>
            ))}
          </tbody>
        </table>
      </ScrollBox>
      {to - from + 1 < lines && (
        <p class="controls">
          Lines {formatNumber(from)} to {formatNumber(to)} of {formatNumber(lines)}.
          {from > 1 && (
            <FileLink name={name} line={from - 1}>
              Earlier lines
            </FileLink>
          )}
          {to < lines && (
            <FileLink name={name} line={to + 1}>
              Later lines
            </FileLink>
          )}
        </p>
      )}
    </>
  );
}

/** Says why a file is shown without the text that the model gets, or without any text. */
function OtherFileSummary({
  selected,
  skipped,
}: { selected: SelectedText } & Pick<ContextOverview, 'skipped'>): JSX.Element {
  const skip = skipped.find(({ name }) => name === selected.name);
  return (
    <p class="quiet">
      {selected.texts
        ? 'This is the file as written. '
        : 'No instruction file, skill, agent or settings file of this name was read here, so its text is not shown. '}
      {selected.isRedacted && 'Values that can be credentials are hidden. '}
      {skip && escapeControls(`${skip.explanation} ${skip.remedy}`)}
    </p>
  );
}

export function SelectedFile({
  overview,
  selected,
}: {
  overview: ContextOverview;
  selected: SelectedText;
}): JSX.Element {
  const { name, line, loadsAs, texts, findings } = selected;
  const file = overview.files.find((each) => each.name === loadsAs);
  useLayoutEffect(() => {
    if (isRestoringScroll()) return undefined;
    // The treemap above takes its height in the same frame.
    const frame = requestAnimationFrame(revealSelection);
    return () => cancelAnimationFrame(frame);
  }, [name, line]);
  const closedHref = currentHrefWith({ file: undefined, line: undefined, finding: undefined });
  const close = (event: MouseEvent): void => {
    followLink(event, closedHref);
    if (event.defaultPrevented) requestAnimationFrame(() => returnFocus(name));
  };
  return (
    <div class="context-file" tabIndex={-1}>
      <Card title={escapeControls(name)}>
        <a class="context-close" href={closedHref} onClick={close}>
          Close
        </a>
        {file ? <FileSummary {...file} /> : <OtherFileSummary selected={selected} skipped={overview.skipped} />}
        {texts ? (
          <TextTable key={name} selected={selected} texts={texts} />
        ) : (
          findings.map((finding) => <FindingNote key={finding.fingerprint} finding={finding} />)
        )}
      </Card>
    </div>
  );
}
