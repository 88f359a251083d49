//! What the calls into a language's libraries do.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::languages::Language;
use super::{Words, embedded, lists};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Http,
    /// Makes a client, whose methods send.
    Client,
    Socket,
    /// Gives whoever connects to a socket, or hands them to a callback.
    Accept,
    /// Hands each request to a callback.
    WebServer,
    /// Stands for the request that a web server is answering.
    WebRequest,
    Dns,
    /// A method that sends, if it is called on a client, a request or a socket.
    Transmit,
    /// Sends a file, or what it is given, to a store whose address is set elsewhere.
    Upload,
    /// Saves a download under its second argument.
    Retrieve,
    Open,
    /// Opens a file for writing.
    Create,
    Read,
    Write,
    /// Makes a file in memory.
    Buffer,
    /// Writes its subject to the path that it is given.
    Save,
    Copy,
    /// Moves a path to its argument.
    Move,
    /// Makes a path a link to its argument.
    LinkTo,
    Remove,
    Extract,
    /// Packs the folder that is its third argument into a file that the first two name.
    Archive,
    /// Opens an archive, in a file or in memory, whose methods add files to it.
    Packer,
    /// Runs a command line or a list of arguments.
    Run,
    /// The same among tasks that are only tried, and nothing known elsewhere.
    RunInTask,
    /// Runs a program with the arguments that follow it.
    Spawn,
    /// The same, where the first of those arguments is only the name that the program goes by.
    Become,
    /// The same, where a context comes before the program.
    SpawnInContext,
    /// Runs a program with one text that holds all its arguments.
    Launch,
    /// A field that names a program to launch.
    ProgramField,
    /// A field that holds the arguments of that program.
    ArgumentsField,
    /// A field that holds the address that a client sends to.
    AddressField,
    /// A field that holds the address for requests that give only a path.
    BaseAddressField,
    /// A field that holds who gets a mail unseen.
    BlindCopyField,
    /// A field that holds a command which runs when its package is installed.
    LifecycleField,
    /// Names a program, which is given its arguments one call at a time.
    Builder,
    Argument,
    Evaluate,
    /// Restores objects, which can run code. That matters if they were downloaded or stand in the script.
    Deserialize,
    /// The same for a file or a connection.
    DeserializeStream,
    Import,
    /// Adds its last argument to the folders that modules are looked for in.
    ModulePath,
    /// Gives a function that imports.
    Importer,
    /// Loads and runs a file by its path.
    Load,
    Decode,
    /// Decodes only if its second argument names an encoding.
    DecodeAs,
    /// Decodes its second argument if the first is a template for hexadecimal or uuencoded text.
    Pack,
    /// Builds text from character codes.
    Characters,
    /// The same, if it is given numbers.
    Bytes,
    Reverse,
    Environment,
    Variable,
    SetVariable,
    Home,
    /// The same as a constant.
    HomeFolder,
    /// Its members, or its argument, name a folder of the user.
    SpecialFolder,
    /// What stands between the parts of a path.
    Separator,
    Temporary,
    /// Of a temporary file its whole path, and of an entry in a listing that entry.
    EntryName,
    /// Of an entry in a folder, its whole path.
    EntryPath,
    CurrentFolder,
    ChangeFolder,
    Script,
    ScriptFolder,
    Interpreter,
    Arguments,
    JoinPath,
    Parent,
    /// Of an address, its host.
    Host,
    /// Gives the last part of a path.
    Name,
    /// Gives the path with another ending.
    Ending,
    /// Gives the path of another file in the same folder.
    Sibling,
    /// Lists the paths that fit a folder and a pattern.
    List,
    /// Lists all that lies below a folder.
    Walk,
    /// Lists the names in a folder.
    Names,
    /// Gives its first argument, a function, with the others filled in.
    Partial,
    /// Gives what its callback hands to the function that it is given.
    Promise,
    /// Gives what its callback makes of each element.
    Map,
    /// Gives what its callback makes of its last argument and each element.
    Fold,
    /// Fills in the variables in a text.
    Expand,
    SitePackages,
    /// The same as a list or a table.
    PackageFolders,
    /// Installs a cron job.
    Schedule,
    /// Gives some or all of the list or table among its operands.
    Elements,
    /// Makes one list of its arguments and their elements.
    ListOf,
    /// Makes a list of tuples, with one element of each argument.
    Zip,
    /// Makes one table of its named arguments and of the tables that it is given.
    Table,
    /// Makes a class out of the names of its fields.
    Shape,
    /// Parses config.
    Parse,
    /// Declares an option of the command line.
    Option,
    /// The same, where its value goes to the parameter of that name.
    ParameterOption,
    /// Gives the values of all those options.
    Options,
    /// Declares a field or a parameter, with its default.
    Default,
    /// Gives a list from a position on.
    Slice,
    /// Gives one element of a list.
    Element,
    JoinText,
    Split,
    /// Fills its arguments into the braces of a text.
    Format,
    /// The same for slots such as `%s`.
    Printf,
    /// And for `$name`.
    Substitute,
    Replace,
    /// The same, where the text comes last.
    ReplaceIn,
    /// Takes the entries with the names that it is given.
    Narrow,
    /// Gives back its subject, as far as an audit cares.
    Same,
    /// Gives back its argument, whatever it is called on.
    SameArgument,
    /// Writes a structure out as text.
    Serialize,
    /// Takes one element by key.
    Pick,
    /// The same, but in the environment it sets what is missing.
    PickOrSet,
    /// Adds its arguments to its subject.
    Collect,
    /// The same, but to a path it adds a part.
    Push,
    /// The same, but in a table it sets entries.
    Store,
    /// Puts its other arguments into the first.
    Fill,
    /// Gives a number or a Boolean, which carries nothing.
    Measure,
    /// The same, for whether a text starts with another.
    PrefixTest,
    /// Says whether a path is there.
    Exists,
    /// Gives what it is given with a signature, which tells nothing of the key that comes second.
    Sign,
    /// What an object that was made from a key shows to anyone.
    PublicPart,
    Print,
    /// Asks the user.
    Prompt,
    /// Gives what the place at this position in `reads` holds.
    #[serde(skip)]
    ReadPlace(u8),
}

impl Role {
    /// Scripts give their own methods such names too, and then mean those.
    pub(crate) fn has_common_name(self) -> bool {
        use Role::{Accept, Elements, EntryPath, Host, Move, Option, Options, PublicPart};
        use Role::{RunInTask, Save, Substitute, Transmit, Upload};
        const COMMON: [Role; 13] = [
            Accept, Elements, EntryPath, Host, Move, Option, Options, PublicPart, RunInTask, Save, Substitute,
            Transmit, Upload,
        ];
        COMMON.contains(&self)
    }

    /// The client of a store or a queue has methods of such names.
    pub(crate) fn is_for_any_client(self) -> bool {
        matches!(self, Self::Transmit | Self::Store | Self::Collect | Self::Pick | Self::Save | Self::Write)
    }

    pub(crate) fn starts_program(self) -> bool {
        use Role::{Become, Builder, Launch, Run, RunInTask, Spawn, SpawnInContext};
        matches!(self, Run | RunInTask | Spawn | SpawnInContext | Launch | Become | Builder)
    }
}

type Table = FxHashMap<Role, Words>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
struct Records {
    calls: Table,
    /// Calls that read a private place without naming it, by the path that stands for that.
    reads: Vec<(&'static str, Words)>,
    /// Words in the name of a call that is not listed.
    verbs: Table,
    /// Texts and lists have things removed from them too, so that verb needs one of these beside it.
    removed: Words,
    /// Or it must be one of these, alone.
    only_removes: Words,
    /// By the name of a language.
    only: FxHashMap<&'static str, Table>,
}

#[derive(Debug, Default)]
pub(super) struct Roles {
    by_name: FxHashMap<&'static str, Role>,
    /// Names listed as `.name`, which count after any other. Kept without the dot.
    by_ending: FxHashMap<&'static str, Role>,
}

static RECORDS: LazyLock<Records> = LazyLock::new(|| embedded!("calls"));

impl Roles {
    fn of(language: &Language) -> Self {
        let mut roles = Self::default();
        let own = language.calls_like.into_iter().chain([language.name]).filter_map(|name| RECORDS.only.get(name));
        let reads = (0..=u8::MAX).map(Role::ReadPlace).zip(RECORDS.reads.iter().map(|(_, names)| names));
        for (role, names) in RECORDS.calls.iter().chain(own.flatten()).map(|(role, names)| (*role, names)).chain(reads)
        {
            for name in names {
                match name.strip_prefix('.') {
                    Some(ending) => roles.by_ending.insert(ending, role),
                    None => roles.by_name.insert(name, role),
                };
            }
        }
        roles
    }
}

pub(crate) fn place_read(position: u8) -> &'static str {
    RECORDS.reads[usize::from(position)].0
}

/// The role of the first word that has one, in a name such as `readAllLines` or `delete_tree`.
pub(crate) fn role_by_verb(name: &str) -> Option<Role> {
    let words = || {
        let ends = name.match_indices(|c: char| c.is_ascii_uppercase() || c == '_').map(|(at, _)| at);
        let mut start = 0;
        let word = move |end| name[std::mem::replace(&mut start, end)..end].trim_start_matches('_');
        ends.chain([name.len()]).map(word)
    };
    let role = words().find_map(|word| Some(*RECORDS.verbs.iter().find(|(_, verbs)| lists(verbs, word))?.0))?;
    (role != Role::Remove || words().any(|word| lists(&RECORDS.removed, word)) || lists(&RECORDS.only_removes, name))
        .then_some(role)
}

impl Language {
    fn roles(&self) -> &Roles {
        self.roles.get_or_init(|| Roles::of(self))
    }

    /// What a dotted name stands for.
    pub(crate) fn call_role(&self, name: &str) -> Option<Role> {
        let mut dots = name.bytes().enumerate().filter(|(_, byte)| *byte == b'.');
        self.roles().by_name.get(name).copied().or_else(|| dots.find_map(|(at, _)| self.method_role(&name[at + 1..])))
    }

    /// What a member stands for, whatever it is a member of.
    pub(crate) fn method_role(&self, name: &str) -> Option<Role> {
        self.roles().by_ending.get(name).copied()
    }
}
