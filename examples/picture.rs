//! Draws `docs/console.svg`: runs the demo in a pseudo-terminal, and copies its screen cell by cell.
//!
//! `cargo run --example picture`, or with `-- --help` for other screens and themes.

use std::{
    env,
    error::Error,
    fmt::Write as _,
    fs,
    io::{Read, Write},
    path::PathBuf,
    process::ExitCode,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use clap::Parser;
use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use vt100::{Cell, Color, Screen};

/// Set for the copy of this program that stands in for the `holdover` binary.
const AS_HOLDOVER: &str = "PICTURE_RUNS_HOLDOVER";
const PATIENCE: Duration = Duration::from_secs(120);
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

const CELL: (u16, u16) = (9, 19);
const PADDING: u16 = 12;
/// The colours of the imagined terminal: its ink, its paper, and its first eight.
const INK: &str = "#d8dee9";
const PAPER: &str = "#171b22";
const PALETTE: [&str; 8] = ["#171b22", "#f07178", "#8fd18b", "#ebc275", "#6ea8fe", "#c792ea", "#67cfe0", INK];

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/console.svg"))]
    out: PathBuf,
    #[arg(long, default_value = "default")]
    theme: String,
    #[arg(long, default_value_t = 100)]
    columns: u16,
    #[arg(long, default_value_t = 28)]
    rows: u16,
    /// Keys to press, and words to wait for after them. \r is Enter
    #[arg(value_name = "KEYS=WORDS", default_values = ["=1,400 retries", r"\r=Re-send", "  =2 marked", "=allowed"])]
    steps: Vec<String>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if env::var_os(AS_HOLDOVER).is_some() {
        return Ok(holdover::run());
    }
    let args = Args::parse();
    fs::write(&args.out, svg(&capture(&args)?)?)?;
    Ok(ExitCode::SUCCESS)
}

fn capture(args: &Args) -> Result<Screen, Box<dyn Error>> {
    let pty =
        native_pty_system().openpty(PtySize { rows: args.rows, cols: args.columns, ..PtySize::default() })?;
    let mut demo = CommandBuilder::new(env::current_exe()?);
    demo.args(["demo", "--theme", &args.theme]);
    demo.env(AS_HOLDOVER, "1");
    demo.env("LC_ALL", "C.UTF-8");
    let mut demo = pty.slave.spawn_command(demo)?;
    drop(pty.slave);
    let (mut output, mut keyboard) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut chunk = [0; 1 << 16];
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            _ = sender.send(chunk[..length].to_vec());
        }
    });

    let (mut terminal, mut is_whole) =
        (vt100::Parser::new(args.rows.try_into()?, args.columns.try_into()?, 0), false);
    for step in &args.steps {
        let (keys, words) = step.split_once('=').ok_or("write each step as KEYS=WORDS")?;
        keyboard.write_all(keys.replace(r"\r", "\r").as_bytes())?;
        let start = Instant::now();
        while !(is_whole && terminal.screen().contents().contains(words)) {
            let chunk = chunks.recv_timeout(PATIENCE).ok().filter(|_| start.elapsed() < PATIENCE);
            let Some(chunk) = chunk else {
                eprintln!("{}", terminal.screen().contents());
                return Err(format!("the console never showed {words:?}").into());
            };
            terminal.process(&chunk);
            is_whole = chunk.ends_with(END_OF_FRAME);
        }
    }
    // This hangs up, which lets the demo clear up after itself.
    demo.kill()?;
    demo.wait()?;
    Ok(terminal.screen().clone())
}

fn colour(colour: Color, default: &str) -> String {
    let rgb = |r: u8, g: u8, b: u8| format!("#{r:02x}{g:02x}{b:02x}");
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Color::Default => default.to_owned(),
        Color::Idx(index @ ..16) => PALETTE[usize::from(index % 8)].to_owned(),
        Color::Idx(index @ 16..232) => {
            rgb(level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6))
        }
        Color::Idx(index) => [8 + 10 * (index - 232)].map(|grey| rgb(grey, grey, grey)).concat(),
        Color::Rgb(r, g, b) => rgb(r, g, b),
    }
}

/// A cell's paper, and the attributes of its ink.
fn style(cell: &Cell) -> (String, String) {
    let (mut ink, mut paper) = (colour(cell.fgcolor(), INK), colour(cell.bgcolor(), PAPER));
    if cell.inverse() {
        (ink, paper) = (paper, ink);
    }
    let extras = [
        (cell.bold(), r#" font-weight="bold""#),
        (cell.dim(), r#" opacity=".58""#),
        (cell.underline(), r#" text-decoration="underline""#),
    ];
    let extras: String = extras.iter().filter(|extra| extra.0).map(|extra| extra.1).collect();
    (paper, format!(r#"color="{ink}"{extras}"#))
}

/// Lines and blocks are drawn as shapes, as terminals do, so that they join whatever the font.
fn shape(symbol: &str, x: u16, y: u16) -> Option<String> {
    let (w, h) = CELL;
    let (middle, centre) = (f32::from(x) + f32::from(w) / 2.0, f32::from(y) + f32::from(h) / 2.0);
    let (right, bottom) = (x + w, y + h);
    let line = |path: String| format!(r#"<path d="{path}" fill="none" stroke="currentColor"/>"#);
    let corner = |from: u16, to: u16| {
        line(format!(
            "M{from} {centre}Q{middle} {centre} {middle} {}V{to}",
            (centre * 2.0 + f32::from(to)) / 3.0
        ))
    };
    let block = |eighths: u16, opacity: f32| {
        let height = (h - 4) * eighths / 8;
        format!(
            r#"<rect x="{x}" y="{}" width="{w}" height="{height}" fill-opacity="{opacity}"/>"#,
            bottom - 2 - height
        )
    };
    Some(match symbol.chars().next()? {
        '─' => line(format!("M{x} {centre}H{right}")),
        '━' => format!(r#"<rect x="{x}" y="{}" width="{w}" height="3"/>"#, centre - 1.5),
        '│' => line(format!("M{middle} {y}V{bottom}")),
        '╭' => corner(right, bottom),
        '╮' => corner(x, bottom),
        '╰' => corner(right, y),
        '╯' => corner(x, y),
        '░' => block(8, 0.25),
        bar @ '▁'..='█' => block(bar as u16 - '▀' as u16, 1.0),
        _ => return None,
    })
}

fn svg(screen: &Screen) -> Result<String, std::fmt::Error> {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (width, height) = (columns * CELL.0 + 2 * PADDING, rows * CELL.1 + 2 * PADDING);
    let background = screen.cell(0, 0).map_or(PAPER.to_owned(), |cell| style(cell).0);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="15" font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace">
<title>Holdover's console, on the demo</title>
<rect width="{width}" height="{height}" rx="8" fill="{background}"/>
"#
    );
    for row in 0..rows {
        let y = PADDING + row * CELL.1;
        let cells =
            (0..columns).filter_map(|column| Some((PADDING + column * CELL.0, screen.cell(row, column)?)));
        let cells: Vec<_> = cells.collect();
        for run in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let (paper, ink) = style(run[0].1);
            if paper != background {
                let (x, width) = (run[0].0, run.len() as u16 * CELL.0);
                write!(svg, r#"<rect x="{x}" y="{y}" width="{width}" height="{}" fill="{paper}"/>"#, CELL.1)?;
            }
            let mut drawn = String::new();
            let is_word = |(x, cell): &(u16, &Cell)| {
                !cell.contents().trim().is_empty() && shape(cell.contents(), *x, y).is_none()
            };
            for word in run.chunk_by(|a, b| is_word(a) && is_word(b)) {
                let (x, text) = (word[0].0, String::from_iter(word.iter().map(|(_, cell)| cell.contents())));
                if let Some(shape) = shape(&text, x, y) {
                    drawn += &shape;
                } else if is_word(&word[0]) {
                    let (text, length) =
                        (text.replace('&', "&amp;").replace('<', "&lt;"), word.len() as u16 * CELL.0);
                    write!(drawn, r#"<text x="{x}" y="{}" textLength="{length}">{text}</text>"#, y + 14)?;
                }
            }
            if !drawn.is_empty() {
                write!(svg, r#"<g fill="currentColor" {ink}>{drawn}</g>"#)?;
            }
        }
        svg.push('\n');
    }
    Ok(svg + "</svg>\n")
}
