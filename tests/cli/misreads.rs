//! Files that could be read wrongly without a word.
