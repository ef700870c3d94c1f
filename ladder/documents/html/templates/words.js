// Marks the words of one side that the other side lacks.
const MOST_COMPARISONS = 4e6;

function words(text) {
  // Scripts that put no spaces between words are compared by the character.
  const word = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{sc=Latin}\p{N}\p{M}_]+|[\p{L}\p{M}]+|\s+|./gsu;
  return text.match(word) ?? [];
}

// For each list, whether each of its items is in their longest common subsequence.
function inCommon(ours, theirs) {
  const flags = [ours.map(() => true), theirs.map(() => true)];
  let start = 0;
  let [rows, columns] = [ours.length, theirs.length];
  while (start < rows && start < columns && ours[start] === theirs[start]) start++;
  while (rows > start && columns > start && ours[rows - 1] === theirs[columns - 1]) rows--, columns--;
  flags[0].fill(false, start, rows);
  flags[1].fill(false, start, columns);
  const [a, b] = [ours.slice(start, rows), theirs.slice(start, columns)];
  if (a.length * b.length > MOST_COMPARISONS) return flags;
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const without = Math.max(longest[i + 1][j], longest[i][j + 1]);
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : without;
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) flags[0][start + i++] = flags[1][start + j++] = true;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return flags;
}

// Both texts as nodes. The space between two marked words is marked with them.
function contrasted(...texts) {
  const tokens = texts.map(words);
  const flags = inCommon(...tokens.map((own) => own.filter((token) => token.trim())));
  return tokens.map((own, side) => {
    const nodes = [];
    let [mark, gap, place] = [null, "", 0];
    for (const token of own) {
      if (!token.trim()) {
        gap += token;
        continue;
      }
      if (flags[side][place++]) {
        mark = null;
        nodes.push(gap + token);
      } else if (mark) {
        mark.append(gap + token);
      } else {
        mark = element("mark", {}, token);
        nodes.push(gap, mark);
      }
      gap = "";
    }
    return nodes;
  });
}
