//! The terms in which cases are written.

use crate::data::Data;

/// One load, done in turn by kput and by its rivals.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub data: Data,
    pub records: u64,
    pub rounds: usize,
    pub wire: Wire,
    pub route: Route,
    /// More than one are told apart by the field `branch`.
    pub topics: usize,
    pub partitions: i32,
    /// A file in `assets`, registered as the subject that `%SCHEMA%` selects.
    pub schema: Option<&'static str>,
    /// Finished loads of the same job in the topic `%CHECKPOINTS%`.
    pub earlier_loads: u64,
    /// The first is the subject, with which the others are compared.
    pub entrants: Vec<Entrant>,
}

impl Case {
    pub fn new(name: &str, data: Data, records: u64, subject: Entrant) -> Self {
        Self {
            name: name.to_owned(),
            data,
            records,
            rounds: 5,
            wire: Wire::Transaction("lz4"),
            route: Route::Direct,
            topics: 1,
            partitions: 6,
            schema: None,
            earlier_loads: 0,
            entrants: vec![subject],
        }
    }

    pub fn against(mut self, rival: Entrant) -> Self {
        self.entrants.push(rival);
        self
    }

    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    pub fn wire(self, wire: Wire) -> Self {
        Self { wire, ..self }
    }

    pub fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    pub fn layout(self, topics: usize, partitions: i32) -> Self {
        Self {
            topics,
            partitions,
            ..self
        }
    }

    pub fn schema(self, file: &'static str) -> Self {
        let schema = Some(file);
        Self { schema, ..self }
    }

    pub fn after_loads(self, earlier_loads: u64) -> Self {
        Self {
            earlier_loads,
            ..self
        }
    }
}

/// The codec, batch setting and guarantees, which every entrant of a case shares.
#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    /// With this codec, and batches as large as each program likes.
    Transaction(&'static str),
    /// A transaction with the usual adapter string: lz4, 16 KiB batches, 5 ms linger, 3 retries.
    AdapterString,
    /// The vendor's PUT example: the leader's acknowledgement, 1 ms linger, no retries.
    Put,
}

impl Wire {
    pub fn codec(self) -> &'static str {
        match self {
            Self::Transaction(codec) => codec,
            Self::AdapterString => "lz4",
            Self::Put => "none",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Direct,
    Tls,
    ThreeBrokers,
    /// Through a proxy that makes the round trip 20 ms.
    Distant,
}

#[derive(Clone)]
pub struct Entrant {
    pub label: &'static str,
    pub program: Program,
    /// For kput, commands beyond the connection, the wire, `-TP` and `-IF`; for a peer, arguments.
    /// `%LOAD%`, `%SCHEMA%`, `%CHECKPOINTS%`, `%RECORDS%` and `%SUM%` are filled in.
    pub settings: String,
    /// In place of the case's input.
    pub data: Option<Data>,
    /// Loads the case's number of records divided by this.
    pub divisor: u64,
    pub reads_pipe: bool,
    /// An untimed run under the same load id that comes first: its input and return code.
    pub first_attempt: Option<(Data, i32)>,
    pub code: i32,
    /// What the subject is to achieve: against this entrant, or by itself if this is the subject.
    pub goals: Vec<Goal>,
}

impl Entrant {
    pub fn new(program: Program, settings: &str) -> Self {
        Self {
            label: program.label(),
            program,
            settings: settings.to_owned(),
            data: None,
            divisor: 1,
            reads_pipe: false,
            first_attempt: None,
            code: 0,
            goals: Vec::new(),
        }
    }

    pub fn label(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub fn reading(self, data: Data) -> Self {
        let data = Some(data);
        Self { data, ..self }
    }

    pub fn reading_a_tenth(mut self) -> Self {
        self.divisor = 10;
        self
    }

    pub fn reading_a_pipe(mut self) -> Self {
        self.reads_pipe = true;
        self
    }

    pub fn after_attempt(mut self, data: Data, code: i32) -> Self {
        self.first_attempt = Some((data, code));
        self
    }

    pub fn ending_with(self, code: i32) -> Self {
        Self { code, ..self }
    }

    pub fn goal(mut self, goal: Goal) -> Self {
        self.goals.push(goal);
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Kput(Build, Action),
    Kcat,
    FranzGo,
    ConsoleProducer,
    Python,
}

impl Program {
    fn label(self) -> &'static str {
        match self {
            Self::Kput(Build::Binary, _) => "kput",
            Self::Kput(Build::Library, _) => "kput library",
            Self::Kput(Build::Baseline, _) => "baseline kput",
            Self::Kcat => "kcat",
            Self::FranzGo => "franz-go",
            Self::ConsoleProducer => "Java console producer (no transaction)",
            Self::Python => "Python",
        }
    }

    /// So far behind that one run will do, unless the number of rounds is given.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::ConsoleProducer | Self::Python)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Binary,
    Library,
    Baseline,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Load,
    Preview,
    Check,
}

#[derive(Clone, Copy)]
pub enum Goal {
    TimesAsFast(f64),
    TimeWithin(f64),
    CpuWithin(f64),
    MemoryWithin(f64),
    ExtraMilliseconds(f64),
    Milliseconds(f64),
    Mebibytes(f64),
    /// No run is this many milliseconds slower than the fastest.
    NoStall(f64),
}
