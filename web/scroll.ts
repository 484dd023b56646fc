// The browser restores a scroll position before the view has its data, when the page is still too short for it. So the
// dashboard keeps the position of each history entry itself.

interface ScrollPosition {
  page: number;
  /** The offsets of the boxes that scroll within the page, by label. */
  boxes: Record<string, [left: number, top: number]>;
}

const storageKey = (entry: string): string => `briefed-scroll-${entry}`;
const scrollBoxes = (): Element[] => [...document.querySelectorAll('.scroll')];
const labelOf = (box: Element): string => box.getAttribute('aria-label') ?? '';

let restoring: AbortController | undefined;

/** Whether a position is being restored. A view that scrolls to its selection should not do so then. */
export function isRestoringScroll(): boolean {
  return restoring?.signal.aborted === false;
}

export function saveScroll(entry: string): void {
  // The stored position is still the right one if the page has not reached it yet.
  const wasRestoring = isRestoringScroll();
  restoring?.abort();
  if (wasRestoring) return;
  const moved = scrollBoxes().filter(({ scrollLeft, scrollTop }) => scrollLeft !== 0 || scrollTop !== 0);
  const boxes = Object.fromEntries(moved.map((box) => [labelOf(box), [box.scrollLeft, box.scrollTop]]));
  sessionStorage.setItem(storageKey(entry), JSON.stringify({ page: scrollY, boxes }));
}

/** Applies the entry's position on each frame, until the view has loaded or the user takes over. */
export function restoreScroll(entry: string): void {
  const stored = sessionStorage.getItem(storageKey(entry));
  if (!stored) return;
  const { page, boxes }: ScrollPosition = JSON.parse(stored);
  const controller = new AbortController();
  restoring = controller;
  for (const name of ['wheel', 'keydown', 'pointerdown'])
    addEventListener(name, () => controller.abort(), { signal: controller.signal, passive: true });
  const apply = (): void => {
    if (controller.signal.aborted) return;
    scrollTo(0, page);
    for (const box of scrollBoxes()) box.scrollTo(...(boxes[labelOf(box)] ?? [0, 0]));
    if (document.querySelector('[aria-busy="true"]')) requestAnimationFrame(apply);
    else controller.abort();
  };
  requestAnimationFrame(apply);
}
