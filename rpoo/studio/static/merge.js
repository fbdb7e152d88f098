export function drawMerge() {}
