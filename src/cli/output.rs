//! Where text goes: reports to standard output or a file, and everything else to standard error.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use patdown::report::{self, Style};
use patdown::{Error, Progress};

use super::args::Options;

/// A run that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Output {
    pub style: Style,
    file: Option<PathBuf>,
    /// Held back until the end, so that a failed run leaves an earlier report as it was.
    for_file: String,
}

impl Output {
    pub(super) fn new(options: &Options) -> Self {
        let wants_color =
            || options.output.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let terminal = || {
            terminal_size::terminal_size_of(io::stdout())
                .filter(|_| options.output.is_none())
                .map(|(width, _)| usize::from(width.0))
        };
        let style = Style {
            color: options.color == clap::ColorChoice::Always
                || options.color == clap::ColorChoice::Auto && wants_color(),
            width: columns.or_else(terminal).unwrap_or(80).clamp(40, 160),
            min_severity: options.min_severity,
            fail_on: options.fail_on,
            verbosity: i8::from(options.verbose) - i8::from(options.quiet),
        };
        Self { style, file: options.output.clone().filter(|file| file.as_os_str() != "-"), for_file: String::new() }
    }

    /// A reader that has gone away is no error: the exit status still gives the verdict.
    pub(super) fn write(&mut self, text: &str) -> Result<(), Error> {
        if self.file.is_some() {
            self.for_file += text;
            return Ok(());
        }
        let mut stdout = anstream::AutoStream::always(io::stdout().lock());
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::Unwritable("standard output".into(), error))
            }
            _ => Ok(()),
        }
    }

    /// The file is replaced rather than written to: in a clone, its name may be a link that the clone brought.
    pub(super) fn finish(self) -> Result<(), Error> {
        let Some(file) = self.file.filter(|_| !self.for_file.is_empty()) else { return Ok(()) };
        let is_planted = file.is_symlink() && !file.starts_with("/dev");
        let cleared = if is_planted { std::fs::remove_file(&file) } else { Ok(()) };
        cleared.and_then(|()| std::fs::write(&file, self.for_file)).map_err(|cause| Error::Unwritable(file, cause))
    }
}

pub(super) fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub(super) fn complain(error: &Error, style: &Style) {
    tell(&match error {
        Error::Fault(fault) => report::fault(fault, style),
        // A log keeps it on one line, where it can be searched for.
        error => report::complaint(&error.to_string(), io::stderr().is_terminal().then_some(style.width)),
    });
}

/// Does `work`, with a bar on the terminal if it takes long.
pub(super) fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut bar = None;
            while finished.recv_timeout(if bar.is_none() { PATIENCE } else { PATIENCE / 5 })
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let style = || {
                    ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}")
                        .unwrap_or_else(|_| ProgressStyle::default_bar())
                };
                let bar: &ProgressBar = bar.get_or_insert_with(|| ProgressBar::new(0).with_style(style()));
                let (activity, done, total) = progress.now();
                bar.set_message(activity);
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }
            bar.inspect(ProgressBar::finish_and_clear);
        });
        let result = work();
        drop(running);
        result
    })
}
