//! A Dockerfile as the shell script that building and starting it amount to. Every byte keeps its offset.

use super::data::lines_with_offsets;

/// What takes the place of each instruction. All others become comments.
const INSTRUCTIONS: [(&str, &str); 9] = [
    ("RUN", ""),
    ("CMD", ""),
    ("ENTRYPOINT", ""),
    ("HEALTHCHECK", ""),
    ("ENV", ""),
    ("ARG", ""),
    ("COPY", "cp"),
    ("ADD", "cp"),
    ("WORKDIR", "cd"),
];

/// Whether a container of this image starts by running a file of that name.
pub(crate) fn starts(text: &str, name: &str) -> bool {
    let opens_start = |line: &&str| line.split_once(' ').is_some_and(|(word, _)| matches!(word, "CMD" | "ENTRYPOINT"));
    text.lines().filter(opens_start).any(|line| line.split([' ', '"', '/']).any(|word| word == name))
}

pub(crate) fn as_shell(text: &str) -> String {
    let mut script = String::with_capacity(text.len());
    let (mut goes_on, mut is_comment, mut delimiter) = (false, false, None);
    for (offset, line) in lines_with_offsets(text) {
        script.push_str(&text[script.len()..offset]);
        let content = line.trim();
        if let Some(end) = delimiter.filter(|_| !goes_on) {
            delimiter = (content != end).then_some(end);
            script.push_str(line);
            continue;
        }
        // Docker drops comments and blank lines even inside an instruction, where they would end a shell's command.
        let is_dropped = content.is_empty() || content.starts_with('#');
        let kept = if is_dropped || goes_on && is_comment {
            String::new()
        } else if goes_on {
            line.to_owned()
        } else {
            let command = command(line);
            is_comment = command.is_none();
            command.unwrap_or_default()
        };
        goes_on = if is_dropped { goes_on } else { content.ends_with('\\') };
        if !kept.is_empty() {
            delimiter = delimiter.or_else(|| here_document(line));
        }
        let kept = if goes_on { kept.trim_end().trim_end_matches('\\') } else { &kept };
        script.push_str(kept);
        script.extend(std::iter::repeat_n(' ', line.len() - kept.len()));
        if goes_on {
            let ending = text[script.len()..].find('\n').map_or(0, |at| at + 1);
            script.extend(std::iter::repeat_n(' ', ending));
        }
    }
    script
}

/// The first line of an instruction as a command of the same length.
fn command(line: &str) -> Option<String> {
    let (name, mut rest) = line.trim_start().split_once([' ', '\t'])?;
    let (name, program) = INSTRUCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    while let Some((_, after)) =
        rest.trim_start().split_once(' ').filter(|(word, _)| word.starts_with("--") || *word == "CMD")
    {
        rest = after;
    }
    let arguments = match rest.trim_start() {
        list if list.starts_with('[') && list[1..].trim_start().starts_with('"') => without_list_marks(rest),
        // `ENV NAME value`
        pair if *name == "ENV" && !pair.split(' ').next()?.contains('=') => pair.replacen(' ', "=", 1),
        _ => rest.to_owned(),
    };
    let program = if *name == "RUN" && rest.trim_start().starts_with("<<") { "sh" } else { program };
    Some([program, &" ".repeat(line.len() - program.len() - arguments.len()), &arguments].concat())
}

/// `["a", "b"]` as words.
fn without_list_marks(list: &str) -> String {
    let (mut in_string, mut is_escaped) = (false, false);
    let blanked = list.chars().map(|c| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if !in_string && "[,]".contains(c) { ' ' } else { c }
    });
    blanked.collect()
}

/// The word that ends the here-document which a line opens.
fn here_document(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("<<").filter(|(before, _)| before.ends_with([' ', '\t']))?;
    let word = rest.trim_start_matches(['-', '"', '\'']).split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    word.starts_with(char::is_alphabetic).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::as_shell;

    fn words(text: &str) -> Vec<String> {
        let script = as_shell(text);
        assert_eq!(script.len(), text.len());
        let lines = script.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        lines.filter(|line| !line.is_empty()).collect()
    }

    #[test]
    fn instructions_become_commands() {
        let text = "FROM debian\nLABEL a=é \\\n b=c\nenv A b\nCOPY --chown=a x /y\nRUN --network=host a \\\n# c\n\n && b\n\
            CMD [\"sh\", \"-c\", \"a, b\"]\nRUN <<EOF\nUSER x\nEOF\nUSER x\n";
        let expected = ["A=b", "cp x /y", "a && b", "\"sh\" \"-c\" \"a, b\"", "sh <<EOF", "USER x", "EOF"];
        assert_eq!(words(text), expected);
        assert_eq!(words(&text.replace('\n', "\r\n")), expected);
    }
}
