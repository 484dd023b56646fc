/** A small seeded source of choices. The same seed gives the same choices on every machine. */
export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return {
    chance: (odds) => next() < odds,
    pick: (items) => items[below(items.length)],
    /** Between `least` and `most` results of `make`. */
    some: (least, most, make) => Array.from({ length: least + below(most - least + 1) }, make),
  };
}
