export const taxOn = (cents: number, rate: number) => Math.round(cents * rate);
