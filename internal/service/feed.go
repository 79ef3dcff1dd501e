package service

var feedVerbs = []Verb{}
