export const recordHandlers = {};
