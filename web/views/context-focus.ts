import { useEffect } from 'preact/hooks';

// Where the page scrolls and the keyboard focus goes when a file is opened or closed.

type FileLinkElement = HTMLElement | SVGElement;

/** The last link outside the file's card that selected a file. */
let opener: FileLinkElement | undefined;

/** Watches the links that select a file. A link to the current selection changes no URL, so it calls `readAgain`. */
export function useFileLinks(readAgain: () => void): void {
  useEffect(() => {
    const onClick = ({ target }: MouseEvent): void => {
      const link = (target as Element).closest<FileLinkElement>('[data-selects-file]');
      if (!link) return;
      if (!link.closest('.context-file')) opener = link;
      if (new URL(link.getAttribute('href') ?? '', location.href).href !== location.href) return;
      readAgain();
      revealSelection();
    };
    // The capture phase comes before the link changes the URL.
    addEventListener('click', onClick, true);
    return () => removeEventListener('click', onClick, true);
  }, [readAgain]);
}

/** Scrolls to the file's card and its selected line. In the treemap the focus stays, so that the arrow keys still work. */
export function revealSelection(): void {
  const card = document.querySelector<HTMLElement>('.context-file');
  const row = card?.querySelector('tr[aria-current]');
  const box = row?.closest('.scroll');
  if (row && box)
    box.scrollTop += row.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  if (!document.activeElement?.closest('svg')) card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: 'nearest' });
  row?.scrollIntoView({ block: 'nearest' });
}

/** Focuses the link that opened a file. If there is none, or its finding is fixed, another link to the file stands in. */
export function returnFocus(name: string): void {
  const links = [...document.querySelectorAll<FileLinkElement>('[data-selects-file]')];
  const target = opener?.isConnected ? opener : links.find(({ dataset }) => dataset.selectsFile === name);
  opener = undefined;
  (target ?? document.querySelector('main'))?.focus();
}
