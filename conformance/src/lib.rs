//! The suites that hold joist's backends to one behaviour.
