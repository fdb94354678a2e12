import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph.text._markup import plain_text

FRACTION = "<mfrac>\n <mn>1</mn> <msup><mi>x</mi><mn>10</mn></msup>\n</mfrac>"


@pytest.mark.parametrize(
    "text",
    [
        "a<b and c>d",
        "If a<b and c=2>d, is 0<p<1 or x<a>y?",
        "What does List<String> hold, and vector<int>?",
        "Compare <b> with <strong>.",
        "What does the <br> tag do?",
        "Close it with `</p>`.",
        "Is <u, v> an inner product?  \n  R&D, AT&T; p&not q, a&b;",
        r"Solve $$x<y$$ and \(y>z\).",
    ],
)
def test_plain_text_is_left_alone(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<p dir="ltr" style="text-align: left;">What is\n a gene?<br></p>', "What is a gene?"),
        ("<P>One<P>Two", "One\nTwo"),
        ("One</br>Two<br/>Three", "One\nTwo\nThree"),
        ("Which <b>noble</b> element?", "Which noble element?"),
        ("pho<b>to</b>synthesis", "photosynthesis"),
        ("3 &lt; 4 &amp; 5 &#8800; &#x36;", "3 < 4 & 5 ≠ 6"),
        ("<p>&lt;b&gt;&nbsp;is bold &amp;lt;</p>", "<b> is bold &lt;"),
        (
            "<p>Is a<b and c>d, x<y, or List<String>&para?</p>",
            "Is a<b and c>d, x<y, or List<String>&para?",
        ),
        ("<ul><li>red</li><li>blue</li></ul>", "red\nblue"),
        ("<table><tr><td>1</td><td>2</td></tr><tr><td>3</td></tr></table>", "1 2\n3"),
        ("<style>p {}</style><!-- a > b --><p>Hi<o:p></o:p></p><script>x()</script>", "Hi"),
        ("<p>Run</p><pre>if x:\n    y()</pre>", "Run\nif x:\n    y()"),
        ("H<sub>2</sub>O, 10<sup>-3</sup>, the 2<sup>nd</sup>", "H_2O, 10^{-3}, the 2nd"),
        ('Paris is in <input type="text">.', "Paris is in ____ ."),
        ("<ruby>漢<rt>かん</rt></ruby>字", "漢字"),
        ('<img src="@@PLUGINFILE@@/a%20b.png" alt="A cell">', "A cell [image: a_b.png]"),
        ('<audio controls><source src="la.mp3"></audio>', "[media: la.mp3]"),
        ("<p><br></p>", ""),
        ("<font size=2>" * 3000 + "deep", "deep"),
    ],
    ids=lambda value: value[:25],
)
def test_html(markup, text):
    assert plain_text(markup) == text


@pytest.mark.parametrize(
    "markup",
    [
        r'<img class="equation_image" data-equation-content="\frac{1}{x^{10}}" src="/e/1">',
        r'<img class="equation_image" alt="LaTeX: \frac{1}{x^{10}}">'
        f'<span class="hidden-readable"><math>{FRACTION}</math></span>',
        '<img src="/equation_images/%255Cfrac%257B1%257D%257Bx%255E%257B10%257D%257D?scale=1">',
        r'<img src="http://latex.codecogs.com/gif.latex?\large&space;\frac{1}{x^{10}}"/>',
        r'<img class="texrender" alt="\frac{1}{x^{10}}" src="pix.php/0a.gif">',
        '<img data-mathml="«math»' + FRACTION.replace("<", "«").replace(">", "»") + '«/math»">',
        f"<math>{FRACTION}</math>",
        "<m:math>" + FRACTION.replace("<m", "<m:m").replace("</m", "</m:m") + "</m:math>",
        '<span class="katex"><math><semantics><mi>other</mi><annotation encoding='
        r'"application/x-tex">\frac{1}{x^{10}}</annotation></semantics></math>'
        '<span aria-hidden="true">1x10</span></span>',
        r'<span class="MathJax">1x10</span><script type="math/tex">\frac{1}{x^{10}}</script>',
        f'<mjx-container><mjx-math aria-hidden="true">1</mjx-math><math>{FRACTION}</math>'
        "</mjx-container>",
        r"<span>\(\frac{1}{x^{10}}\)</span>",
    ],
    ids=range(12),
)
def test_equations_become_tex(markup):
    assert plain_text(f"Simplify {markup}.") == r"Simplify \(\frac{1}{x^{10}}\)."


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<msqrt><mi>x</mi><mo>&lt;</mo><mn>2</mn></msqrt>", r"\sqrt{x<2}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", r"\sqrt[3]{x}"),
        ("<msubsup><mo>∫</mo><mn>0</mn><mn>1</mn></msubsup><mi>sin</mi><mi>x</mi>", "∫_0^1 sin x"),
        ("<mi>f</mi><mo>&ApplyFunction;</mo><mfenced><mi>a</mi><mi>b</mi></mfenced>", "f(a,b)"),
        (
            "<mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
    ],
)
def test_mathml(mathml, tex):
    assert plain_text(f"<math>{mathml}</math>") == rf"\({tex}\)"


def test_questions_that_are_only_pictures_stay_apart_and_short():
    addresses = ["a/1.png", "b/1.png", *(f"data:image/png;base64,{c * 9999}" for c in "AB")]
    addresses += [f"https://school.example/courses/7/files/{n}/preview" for n in (1, 2)]
    texts = {plain_text(f'<p><img src="{address}"></p>') for address in addresses}
    assert len(texts) == 6
    assert max(map(len, texts)) < 40


@given(st.text("ab p/<>&;=\"'é字!-", max_size=30))
def test_escaped_text_comes_back(text):
    assert plain_text(f"<div>{html.escape(text)}</div>") == " ".join(text.split())
