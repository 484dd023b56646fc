// What each feature is expected to cost before the fit, and how far the fit may move it, both in tokens. A feature
// that the data seldom shows stays near its prior, which is what keeps unusual text in range.

const UNFAMILIAR_TRIGRAM = [0.4, 0.3];
const FIRST_MARK = [0.9, 0.12];
const NEXT_MARK = [0.6, 0.18];
const OTHER_BLOCK = [1, 0.5];

const ALONE = {
  word: [0.9, 0.15],
  letter: [0.05, 0.05],
  letterFrom8: [0.15, 0.1],
  letterFrom12: [0.2, 0.05],
  repeatedLetter: [0.35, 0.02],
  capitalisedWord: [0.5, 0.3],
  camelHump: [0.5, 0.3],
  secondCapital: [0.5, 0.3],
  laterCapital: [0.2, 0.2],
  nonLatinWord: [0.7, 0.2],
  digitGroup: [1, 0.1],
  spaceBeforeUnspaced: [1, 0.1],
  spaceAfterUnspaced: [1, 0.1],
  secondSpace: [1, 0.2],
  laterSpace: [0.04, 0.005],
  lineEnd: [1, 0.15],
  secondLineEnd: [0.1, 0.15],
  laterLineEnd: [0.1, 0.01],
  carriageReturn: [0.5, 0.5],
  tab: [1, 0.2],
  laterTab: [0.12, 0.02],
  markAfterSpace: [0.1, 0.15],
  secondMark: [0.2, 0.2],
  thirdMark: [0.2, 0.2],
  laterMark: [0.3, 0.05],
  laterRuleMark: [0.05, 0.01],
  laterBoxRule: [0.15, 0.05],
};

/** By the first code unit of the block. */
const BY_BLOCK = new Map([
  [0x0000, [1, 0.05]],
  [0x0300, [2, 0.3]],
  [0x0400, [1, 0.1]],
  [0x0430, [0.3, 0.2]],
  [0x10a0, [0.8, 0.2]],
  [0x1800, [3, 0.2]],
  [0x2000, [1, 0.15]],
  [0x2070, [2, 0.2]],
  [0x2190, [1.5, 0.4]],
  [0x2200, [2.5, 0.2]],
  [0x2500, [1.5, 0.5]],
  [0x2580, [2.5, 0.3]],
  [0x3000, [1, 0.1]],
  [0x3040, [1, 0.2]],
  [0x30a0, [1, 0.2]],
  [0x3100, [3, 0.2]],
  [0xd800, [3, 0.1]],
  [0xd830, [2, 0.2]],
  [0xd840, [3, 0.2]],
  [0xdc00, [1, 0.01]],
  [0xe000, [3, 0.2]],
  [0xfe00, [1, 0.2]],
  [0xfe10, [2, 0.2]],
  [0xff00, [1, 0.1]],
]);

/** One `[cost, spread]` for each feature before the trigrams, then one that all unfamiliar trigrams share. */
export function priorsFor(features) {
  return [
    ...Object.keys(features.Feature).map((name) => ALONE[name]),
    ...Array(features.NEXT_MARK - features.FIRST_MARK).fill(FIRST_MARK),
    ...Array(features.BLOCK - features.NEXT_MARK).fill(NEXT_MARK),
    ...features.BLOCKS.map(([first]) => BY_BLOCK.get(first) ?? OTHER_BLOCK),
    UNFAMILIAR_TRIGRAM,
  ];
}
