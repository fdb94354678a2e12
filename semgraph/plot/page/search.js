// The search: which rows have all of a query's words in their text, options, label or id.

const APOSTROPHES = /[‘’‛ʼʻ`´′＇]/g;
// Accents, and the optional vowels of Hebrew and Arabic. Other marks tell words apart, as in
// Hindi, Thai and Japanese, and U+0338 is the stroke of "≠".
const IGNORED =
  /[\u0300-\u0337\u0339-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\p{Cf}]/gu;
// Letters that Unicode does not split into a plain one and an accent.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ς: "σ" };
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
// In these scripts a word starts after a space. In others it may start anywhere.
const SPACED_LETTER = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}]/u;

/** A text on one line, without its case and accents, and with one kind of apostrophe and dash. */
function fold(text) {
  const bare = text.replace(APOSTROPHES, "'").normalize("NFKD").toLowerCase().replace(IGNORED, "");
  const plain = bare.replace(NOT_PLAIN, (letter) => PLAIN[letter]).replace(/[\p{Pd}−]/gu, "-");
  return oneLine(plain.replace(/[“”„«»]/g, '"').normalize("NFC"));
}

/**
 * The pattern of a folded word or phrase. It matches at the start of a word, unless it begins with
 * a star. A number matches whole, so that lesson 2.3 is neither 12.3 nor 2.31.
 */
function patternOf(term) {
  const isAnywhere = /^\*\p{L}/u.test(term);
  const signs = [...(term.slice(Number(isAnywhere)).replaceAll("'", "") || term)];
  const escaped = (sign) => sign.replace(/[\\^$.*+?()[\]{}|]/, "\\$&").replace(/[- ]/, "[- ]");
  const startsWord = !isAnywhere && SPACED_LETTER.test(signs[0]);
  const beforeWord = startsWord ? `(?<!${SPACED_LETTER.source})` : "";
  const start = /\d/.test(signs[0]) ? "(?<!\\d\\.?)" : beforeWord;
  const end = /\d/.test(signs.at(-1)) ? "(?!\\d)" : "";
  return new RegExp(start + signs.map(escaped).join("'?") + end, "u");
}

/** A folded query's phrases in quotes, and its other words without the punctuation around them. */
function termsOf(query) {
  const bare = (word) => word.replace(/^[¿¡(]+|[.,;:!?)。、]+$/g, "") || word;
  const terms = [...query.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) =>
    phrase ? phrase.trim() : bare(word),
  );
  return [...new Set(terms)].filter(Boolean);
}

let folded;

/** Each row's id, and all that is searched in it. A phrase cannot cross from line to line. */
function foldRows() {
  const [ids, labels] = [rows.id.map(fold), rows.labels.map(fold)];
  const linesOf = (row) => [rows.text[row], ...optionsOf(row)].map(fold);
  const texts = allRows.map((row) => [ids[row], labels[rows.label[row]], ...linesOf(row)]);
  return { ids, labels, texts: texts.map((lines) => lines.join("\n")) };
}

/**
 * Those of the candidates that match. First comes the row whose id is the query, and then the rows
 * whose label has the query in it. "id 12" asks for that row alone.
 */
function findRows(typed, candidates) {
  const query = fold(typed);
  const terms = termsOf(query);
  if (!terms.length) return candidates;
  const { ids, labels, texts } = (folded ??= foldRows());
  const named = candidates.filter((row) => query === `id ${ids[row]}`);
  if (named.length) return named;
  const patterns = terms.map(patternOf);
  const hits = candidates.filter((row) => patterns.every((pattern) => pattern.test(texts[row])));
  const phrase = patternOf(query);
  const isInLabel = labels.map((label) => phrase.test(label));
  const rank = (row) => (ids[row] === query ? 0 : isInLabel[rows.label[row]] ? 1 : 2);
  return hits.sort((a, b) => rank(a) - rank(b));
}
