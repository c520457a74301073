//! Demangles D, for which there is no crate. A function's own parameters are left out.

/// References back can make a short symbol very long.
const MOST_STEPS: usize = 20_000;
const DEEPEST: usize = 100;

const BASIC_TYPES: [&str; 23] = [
    "char",
    "bool",
    "creal",
    "double",
    "real",
    "float",
    "byte",
    "ubyte",
    "int",
    "ireal",
    "uint",
    "long",
    "ulong",
    "typeof(null)",
    "ifloat",
    "idouble",
    "cfloat",
    "cdouble",
    "short",
    "ushort",
    "wchar",
    "void",
    "dchar",
];

pub(super) fn demangle(symbol: &str) -> Option<String> {
    if symbol == "_Dmain" {
        return Some("D main".to_owned());
    }
    // A thunk has an offset, and then its target without the `_D`.
    let thunk = symbol.strip_prefix("_DThn").and_then(|rest| rest.split_once('_'));
    let symbol = thunk.map_or(symbol.to_owned(), |(_, target)| format!("_D{target}"));
    let mut parser = Parser { symbol: symbol.as_bytes(), place: 2, steps: 0, depth: 0 };
    let name = parser.qualified_name(true)?;
    (parser.eat("Z") || parser.any_type().is_some()).then_some(name)
}

struct Parser<'s> {
    symbol: &'s [u8],
    place: usize,
    steps: usize,
    depth: usize,
}

impl Parser<'_> {
    fn rest(&self) -> &[u8] {
        &self.symbol[self.place..]
    }

    fn next(&mut self) -> Option<u8> {
        self.rest().first().copied().inspect(|_| self.place += 1)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text.as_bytes());
        self.place += if is_there { text.len() } else { 0 };
        is_there
    }

    fn take(&mut self, length: usize) -> Option<String> {
        let text = String::from_utf8_lossy(self.rest().get(..length)?).into_owned();
        (self.place, self.steps) = (self.place + length, self.steps + length / 16);
        Some(text)
    }

    fn take_while(&mut self, is_part: impl Fn(&u8) -> bool) -> Option<String> {
        self.take(self.rest().iter().take_while(|byte| is_part(byte)).count())
    }

    fn number(&mut self) -> Option<usize> {
        self.take_while(u8::is_ascii_digit)?.parse().ok()
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        let parsed = if self.steps > MOST_STEPS || self.depth > DEEPEST { None } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    /// After a `Q`: parses what stands so far back, in base 26 with a small last digit.
    fn referred<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (from, digits) = (self.place - 1, self.take_while(u8::is_ascii_uppercase)?);
        let digits = digits.bytes().map(|digit| digit - b'A').chain([self.next()?.checked_sub(b'a')?]);
        let distance = digits
            .into_iter()
            .try_fold(0usize, |sum, digit| sum.checked_mul(26)?.checked_add(digit.into()))?;
        let after = std::mem::replace(&mut self.place, from.checked_sub(distance)?);
        let parsed = self.nested(parse);
        self.place = after;
        parsed
    }

    fn is_at_name(&mut self) -> bool {
        let is_digit = |parser: &mut Self| parser.rest().first().map(u8::is_ascii_digit);
        let start = self.place;
        let is_name = if self.eat("Q") { self.referred(is_digit) } else { is_digit(self) };
        self.place = start;
        is_name == Some(true) || self.rest().starts_with(b"__T") || self.rest().starts_with(b"__U")
    }

    fn name(&mut self) -> Option<String> {
        if self.eat("Q") {
            self.referred(Self::name)
        } else if self.eat("__T") || self.eat("__U") {
            Some(format!("{}!({})", self.nested(Self::name)?, self.list("Z", Self::template_argument)?))
        } else {
            let length = self.number()?;
            if self.rest().starts_with(b"__T") { self.nested(Self::name) } else { self.take(length) }
        }
    }

    fn qualified_name(&mut self, is_symbol: bool) -> Option<String> {
        let mut names = Vec::<String>::new();
        while self.is_at_name() {
            let name = self.name()?;
            // A template's member of its own name is the template.
            if !names
                .last()
                .is_some_and(|last| last.strip_prefix(&name).is_some_and(|rest| rest.starts_with('!')))
            {
                names.push(name);
            }
            // The parameters of a function come between it and what is nested in it.
            let start = self.place;
            if self.eat("M") {
                self.take_while(|letter| b"xyO".contains(letter));
            }
            if self.parameters().is_none() || !is_symbol && !self.is_at_name() {
                self.place = start;
            }
        }
        (!names.is_empty() && self.steps <= MOST_STEPS).then(|| names.join("."))
    }

    fn list(&mut self, ends: &str, item: fn(&mut Self) -> Option<String>) -> Option<String> {
        let mut items = Vec::new();
        while !ends.as_bytes().contains(self.rest().first()?) {
            items.push(self.nested(item)?);
        }
        self.next().map(|_| items.join(", "))
    }

    fn parameters(&mut self) -> Option<String> {
        self.next().filter(|convention| b"FUWRY".contains(convention))?;
        while ["Na", "Nb", "Nc", "Nd", "Ne", "Nf", "Ni", "Nj", "Nl", "Nm"]
            .iter()
            .any(|attribute| self.eat(attribute))
        {}
        self.list("XYZ", |parser| {
            while ["M", "Nk", "I", "J", "K", "L"].iter().any(|storage| parser.eat(storage)) {}
            parser.any_type()
        })
    }

    fn any_type(&mut self) -> Option<String> {
        let inner = |parser: &mut Self| parser.nested(Self::any_type);
        Some(match self.next()? {
            b'Q' => self.referred(Self::any_type)?,
            b'A' if self.eat("ya") => "string".to_owned(),
            b'A' => inner(self)? + "[]",
            b'P' => inner(self)? + "*",
            b'x' => format!("const({})", inner(self)?),
            b'y' => format!("immutable({})", inner(self)?),
            b'O' => format!("shared({})", inner(self)?),
            b'N' if self.eat("n") => "noreturn".to_owned(),
            b'N' if self.eat("g") || self.eat("h") => inner(self)?,
            b'G' => format!("{1}[{0}]", self.number()?, inner(self)?),
            b'H' => format!("{1}[{0}]", inner(self)?, inner(self)?),
            b'D' => inner(self)?.replacen(" function(", " delegate(", 1),
            b'C' | b'S' | b'E' | b'T' => self.qualified_name(false)?,
            b'F' | b'U' | b'W' | b'R' | b'Y' => {
                self.place -= 1;
                format!("{1} function({0})", self.parameters()?, inner(self)?)
            }
            letter => (*BASIC_TYPES.get(usize::from(letter.checked_sub(b'a')?))?).to_owned(),
        })
    }

    fn template_argument(&mut self) -> Option<String> {
        self.eat("H");
        match self.next()? {
            b'T' => self.any_type(),
            b'V' => self.any_type().and_then(|_| self.value()),
            b'S' if self.eat("_D") => self.qualified_name(true).filter(|_| self.any_type().is_some()),
            b'S' => self.qualified_name(false),
            b'X' => self.number().and_then(|length| self.take(length)),
            _ => None,
        }
    }

    fn value(&mut self) -> Option<String> {
        Some(match self.next()? {
            b'n' => "null".to_owned(),
            b'i' => self.take_while(u8::is_ascii_digit)?,
            b'N' => format!("-{}", self.take_while(u8::is_ascii_digit)?),
            b'a' | b'w' | b'd' => {
                let length = self.number().filter(|_| self.eat("_"))?;
                let bytes = (0..length)
                    .map(|_| u8::from_str_radix(&self.take(2)?, 16).ok())
                    .collect::<Option<Vec<_>>>()?;
                format!("{:?}", String::from_utf8_lossy(&bytes))
            }
            b'A' | b'S' => {
                let values =
                    (0..self.number()?).map(|_| self.nested(Self::value)).collect::<Option<Vec<_>>>()?;
                format!("[{}]", values.join(", "))
            }
            _ => return None,
        })
    }
}
