//! Repositories that are made to mislead, stall or escape.

use super::*;

#[test]
fn only_the_base_can_ignore_a_file() {
    let fixture = Fixture::new();
    let base = fixture.commit(&[(".gitignore", "*.log\nbuild/\n!build/x\n"), ("d/.gitignore", "!keep.log\n/here\n")]);
    for path in ["a.log", "build/x", "d/keep.log", "d/here", "d/e/here", "forced.log", "hook", "e/hook"] {
        fixture.write(path, "x");
    }
    fixture.git("add -f forced.log");
    fixture.write(".gitignore", "hook\n");
    fixture.write(".git/info/exclude", "*\n");
    assert_eq!(summary(&fixture.on_disk(base)), "~.gitignore +d/e/here +d/keep.log +e/hook +forced.log +hook");
}

#[test]
fn the_work_tree_is_judged_by_content() {
    let fixture = Fixture::new();
    let base =
        fixture.commit(&[("crlf", "a\nb\n"), ("gone", "1"), ("hidden", "1"), ("reverted", "1"), ("touched", "1")]);
    fixture.commit(&[("reverted", "2")]);
    fixture.git("update-index --skip-worktree hidden");
    for (path, content) in [("crlf", "a\r\nb\r\n"), ("hidden", "2"), ("reverted", "1"), ("touched", "1")] {
        fixture.write(path, content);
    }
    fs::remove_file(fixture.root.join("gone")).unwrap();
    assert_eq!(summary(&fixture.on_disk(base)), "-gone ~hidden");
}

#[test]
fn pointers_out_of_the_repository_are_refused() {
    let fixture = Fixture::new();
    fixture.commit(&[]);
    fixture.git("worktree add ../linked");
    for pointer in ["../work/.git", "../work/.git/worktrees/linked", "../missing"] {
        fixture.write("../thief/.git", format!("gitdir: {pointer}\n"));
        assert!(matches!(fixture.open_at("../thief"), Err(Error::PointsElsewhere(_))), "{pointer}");
    }
    fixture.write("../common/.git/HEAD", "ref: refs/heads/main\n");
    fixture.write("../common/.git/commondir", "../../work/.git\n");
    assert!(matches!(fixture.open_at("../common"), Err(Error::PointsElsewhere(_))));
    fixture.git("clone --shared . ../borrower");
    assert!(matches!(fixture.open_at("../borrower"), Err(Error::Alternates(_))));
}

#[test]
fn configuration_and_replacements_redirect_nothing() {
    let fixture = Fixture::new();
    let (first, second) = (fixture.commit(&[("a", "1")]), fixture.commit(&[("hook", "1")]));
    fixture.git(&format!("replace {second} {first}"));
    fixture.write("../included", "[extensions]\nrefStorage = reftable\n");
    fixture.write(".git/config", "[core]\nworktree = ../..\n[include]\npath = ../../included\n");
    assert_eq!(fixture.open().work_tree().unwrap(), fixture.root.canonicalize().unwrap());
    assert_eq!(paths(&fixture.open().list(second).unwrap()), "a hook");
    fixture.write(".git/refs/heads/main", "ref: refs/heads/main\n");
    assert!(matches!(fixture.open().head(), Err(Error::Corrupt(_))));
}

#[cfg(unix)]
#[test]
fn links_and_pipes_are_never_opened() {
    let fixture = Fixture::new();
    let base = fixture.commit(&[("a", "1"), ("b", "1")]);
    fixture.git("gc");
    let commit = fixture.commit(&[]).to_string();
    let make_pipe = |path: &Path| assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    let (fan_out, loose) = (format!("objects/{}", &commit[..2]), format!("objects/{}/{}", &commit[..2], &commit[2..]));
    let names = ". HEAD config index packed-refs shallow commondir refs refs/heads/main objects objects/pack \
                 objects/pack/x.pack objects/info/alternates";
    let read_everything = || {
        let repository = fixture.open_at("")?;
        repository.resolve("main~")?;
        repository.changes_in_index(repository.head()?)
    };
    for name in names.split(' ').chain([&*fan_out, &*loose]) {
        let path: PathBuf = fixture.root.join(".git").join(name).components().collect();
        let moved = fixture.outer.path().join("moved");
        fs::rename(&path, &moved).ok();
        make_pipe(&path);
        assert!(matches!(read_everything(), Err(Error::Irregular(_))), "pipe at {name}");
        fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink(&moved, &path).unwrap();
        assert!(matches!(read_everything(), Err(Error::Irregular(_))), "link at {name}");
        fs::remove_file(&path).unwrap();
        fs::rename(&moved, &path).ok();
    }

    fixture.git("rm a b");
    make_pipe(&fixture.root.join("a"));
    std::os::unix::fs::symlink("a", fixture.root.join("b")).unwrap();
    let changes = fixture.on_disk(base);
    assert_eq!(summary(&changes), "~a ~b");
    fixture.git("add b");
    assert_eq!(changes[0].after, None);
    assert_eq!(changes[1].after, Some(Item { path: "b".into(), mode: Mode::Link, id: fixture.id(":b") }));
}

#[test]
fn hostile_trees_are_listed_or_refused() {
    let fixture = Fixture::new();
    fixture.commit(&[("a", "1")]);
    let (blob, tree) = (fixture.id("HEAD:a"), fixture.id("HEAD:"));
    let odd = fixture.store_tree(&[
        ("40000", ".git", tree),
        ("40000", "..", tree),
        ("100644", "x", blob),
        ("120000", "x", blob),
    ]);
    assert_eq!(paths(&fixture.list_tree(odd).unwrap()), "../a .git/a x x");

    let bomb = (0..5).fold(tree, |inner, _| fixture.store_tree(&[("40000", "d", inner); 100]));
    assert!(matches!(fixture.list_tree(bomb), Err(Error::TooManyEntries)));

    // Nothing checks that a loose object matches its name, so a tree can hold itself.
    let file_of = |id: ObjectId| format!(".git/objects/{}/{}", &id.to_string()[..2], &id.to_string()[2..]);
    let outer = fixture.store_tree(&[("40000", "d", tree)]);
    fixture.write(&file_of(tree), fs::read(fixture.root.join(file_of(outer))).unwrap());
    assert!(matches!(fixture.list_tree(outer), Err(Error::TooDeep)));

    let mut huge = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    write!(huge, "blob {}\0{:99}", MAX_OBJECT_BYTES + 1, "").unwrap();
    fixture.write(&file_of(blob), huge.finish().unwrap());
    assert!(matches!(fixture.open().read(blob, &mut Vec::new()), Err(Error::TooLarge(_))));
}

#[test]
fn a_hostile_index_neither_panics_nor_overflows() {
    let fixture = Fixture::new();
    let commit = fixture.commit(&[("d/a", "1"), ("d/b", "2")]);
    for version in [2, 4] {
        fixture.git(&format!("update-index --index-version {version}"));
        let index = fs::read(fixture.root.join(".git/index")).unwrap();
        for at in 0..index.len() {
            let mut damaged = index.clone();
            damaged[at] ^= 0xff;
            for bytes in [&damaged, &index[..at]] {
                fixture.write(".git/index", bytes);
                fixture.open().changes_in_index(Some(commit)).ok();
            }
        }
        fixture.write(".git/index", index);
    }
    let nested = b"d\0-1 1\n".repeat(200_000);
    let length = (nested.len() as u32).to_be_bytes();
    fixture.write(".git/index", [&b"DIRC\0\0\0\x02\0\0\0\0TREE"[..], &length, &nested, &[0; 20]].concat());
    assert_eq!(fixture.open().list_index().unwrap(), []);
}
