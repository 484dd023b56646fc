export { absoluteFrom, isInside as isInsideRecorded, pathBelow, pathModuleFor, relativeInside } from './paths.js';
