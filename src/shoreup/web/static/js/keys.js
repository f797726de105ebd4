// What a key press means, on any keyboard layout.

/** In lower case. Where a layout has no Latin letter or digit on a key, the key's position gives one. */
export function keyOf({ key, code }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  if (place && /^[^\x00-\x7f]+$/.test(key)) return place.toLowerCase();
  return key.length === 1 ? key.toLowerCase() : key;
}

/** Whether the press would put a character in a box. AltGr reports itself as Ctrl and Alt. */
export const isTyping = ({ key, ctrlKey, altKey, metaKey }) =>
  !/^[A-Z]\w+$/.test(key.replace(/^(Dead|Process)$/, "")) && !metaKey && ctrlKey === altKey;
