import type { On } from './engine.js';

export function registerRecord(_on: On): void {}
